import { createHash } from "node:crypto";
import { createReadStream, type Stats } from "node:fs";
import { messageOf } from "../../shared/errors.ts";
import { formatBytes, LIMITS } from "../../shared/limits.ts";
import { openTable, type RowSource } from "../../shared/rows/formats.ts";
import { type Reading, readFileRows } from "../../shared/rows/read-file.ts";
import type { Row } from "../../shared/rows/row.ts";
import type { Mapping } from "../client/index.ts";
import { showingBytes } from "../terminal/progress.ts";
import { existingFile, rangesOf } from "./local-file.ts";

export interface InputFile {
  path: string;
  entry: Stats;
  sha256: string;
}

async function regularFile(path: string): Promise<Stats> {
  const entry = await existingFile(path);
  if (!entry.isFile()) throw new Error(`${path} is a pipe or a device. Save the rows to a file, and name that.`);
  return entry;
}

export function inputRows(path: string, reading: Reading, signal: AbortSignal): AsyncGenerator<Row> {
  return readingFile(path, signal, (source) => readFileRows(source, reading));
}

/** The rows of JSON Lines or JSON, with no mapping. One that does not parse is an error, as another format is. */
export function jsonRows(
  path: string,
  warn: Reading["warn"],
  signal: AbortSignal,
): AsyncGenerator<{ place: string; value: unknown }> {
  return readingFile(path, signal, async function* (source) {
    const table = await openTable(source, [], warn);
    if (table.format !== "json") throw new Error("It is not JSON Lines or JSON.");
    for await (const row of table.rows([])) {
      if ("problem" in row) throw new Error(`${row.place}: ${row.problem}`);
      yield row;
    }
  });
}

export async function* readingFile<Item>(
  path: string,
  signal: AbortSignal,
  read: (source: RowSource) => AsyncIterable<Item>,
): AsyncGenerator<Item> {
  const { size } = await regularFile(path);
  // Its reader gets any error. One that comes after the reading has ended must not count as unhandled.
  const bytes = createReadStream(path, { signal }).on("error", () => {});
  try {
    yield* read({ name: path, bytes, randomAccess: rangesOf(path, size, signal) });
  } catch (error) {
    throw new Error(`Cannot read ${path}. ${messageOf(error)}`);
  } finally {
    bytes.destroy();
  }
}

/** Reads as far as the first good row, so that a file which needs a mapping is refused before it is uploaded. */
export async function openInputFile(
  path: string,
  mapping: Mapping | undefined,
  signal: AbortSignal,
): Promise<InputFile> {
  const entry = await regularFile(path);
  if (entry.size > LIMITS.datasetBytes) {
    throw new Error(`${path} is over the limit of ${formatBytes(LIMITS.datasetBytes)}. Gzip it, or split it.`);
  }
  let firstProblem: string | undefined;
  // The platform gives the mapping and the warnings, for the whole file.
  for await (const row of inputRows(path, { mapping, onMapping() {}, warn() {} }, signal)) {
    if ("problem" in row) firstProblem ??= `${row.place}: ${row.problem}`;
    else {
      const bytes = createReadStream(path, { signal, highWaterMark: 2 ** 20 });
      return { path, entry, sha256: await digestOf(bytes, "Checking", entry.size) };
    }
  }
  throw new Error(firstProblem ? `No row of ${path} can be scored. ${firstProblem}` : `${path} has no rows.`);
}

export async function hasChanged({ path, entry }: InputFile): Promise<boolean> {
  const now = await regularFile(path);
  return now.size !== entry.size || now.mtimeMs !== entry.mtimeMs;
}

export function digestOf(chunks: AsyncIterable<Uint8Array>, label: string, total: number): Promise<string> {
  return showingBytes(label, total, async (report) => {
    const hash = createHash("sha256");
    let bytes = 0;
    for await (const chunk of chunks) {
      hash.update(chunk);
      bytes += chunk.length;
      report(bytes);
    }
    return hash.digest("hex");
  });
}
