import { readFileRows } from "../../shared/rows/read-file.ts";
import type { Mapping } from "../../shared/schemas/mapping.ts";

export const asLines = (rows: unknown[]) => rows.map((row) => `${JSON.stringify(row)}\n`).join("");

export function sourceOf(content: string | Buffer | unknown[], name = "rows", chunkBytes = 2 ** 16) {
  const file = Buffer.from(Array.isArray(content) ? asLines(content) : content);
  async function* bytes() {
    for (let start = 0; start < file.length; start += chunkBytes) yield file.subarray(start, start + chunkBytes);
  }
  const slice = async (start: number, end?: number) => new Uint8Array(file.subarray(start, end)).buffer;
  return { name, bytes: bytes(), randomAccess: { byteLength: file.length, slice } };
}

export async function readSource(source, options: { mapping?: Mapping; alsoRead?: string[] | "all" } = {}) {
  const read = { rows: [], warnings: [] as string[], mapping: undefined as Mapping | undefined };
  const reading = {
    ...options,
    onMapping: (chosen) => (read.mapping = chosen),
    warn: (message) => read.warnings.push(message),
  };
  for await (const row of readFileRows(source, reading)) read.rows.push(row);
  // A bad row shows as its place and its problem, so that a failed comparison says why.
  return { ...read, groups: read.rows.map((row) => row.group ?? `${row.place}: ${row.problem}`) };
}

/** The file has no extension, so its content has to show its format. */
export function read(content: string | Buffer | unknown[], mapping?: Mapping) {
  return readSource(sourceOf(content), { mapping });
}
