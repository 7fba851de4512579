import { createReadStream, type Stats } from "node:fs";
import { stat } from "node:fs/promises";
import { arrayBuffer } from "node:stream/consumers";
import type { RandomAccess } from "../../shared/rows/table.ts";

/** It may be a pipe or a device. */
export async function existingFile(path: string): Promise<Stats> {
  const entry = await stat(path).catch(() => undefined);
  if (!entry) throw new Error(`There is no file ${path}.`);
  if (entry.isDirectory()) throw new Error(`${path} is a folder. Name a file of rows.`);
  return entry;
}

export function rangesOf(path: string, byteLength: number, signal: AbortSignal): RandomAccess {
  return {
    byteLength,
    async slice(start, end = byteLength) {
      if (end <= start) return new ArrayBuffer(0);
      return arrayBuffer(createReadStream(path, { start, end: end - 1, signal }));
    },
  };
}
