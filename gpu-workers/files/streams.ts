import type { StreamCall } from "../../shared/file-protocol.ts";
import type { DatasetRow } from "../../shared/schemas/datasets.ts";
import type { Blobs } from "./blobs.ts";
import { resultLines } from "./results.ts";
import { readStoredRows } from "./stored-rows.ts";

const CHUNK_CHARACTERS = 2 ** 18;

export function streamOf(call: StreamCall, blobs: Blobs): AsyncIterable<Uint8Array> {
  if (call.type === "results") return inChunks(resultLines(call, call.range, blobs));
  if (call.type === "rows") return inChunks(rowLines(call, blobs));
  const [only, second] = call.files;
  return only && !second ? blobs.bytesOf(only) : inChunks(columnLines(call, blobs));
}

export async function* inChunks(lines: AsyncIterable<string>): AsyncGenerator<Uint8Array> {
  let text = "";
  for await (const line of lines) {
    text += `${line}\n`;
    if (text.length < CHUNK_CHARACTERS) continue;
    yield Buffer.from(text);
    text = "";
  }
  if (text !== "") yield Buffer.from(text);
}

async function* rowLines(call: StreamCall & { type: "rows" }, blobs: Blobs): AsyncGenerator<string> {
  const { from = 0, limit = Infinity } = call.range;
  for await (const row of readStoredRows(call, blobs, { alsoRead: call.with_columns ? "all" : [] })) {
    if (row.index < from) continue;
    const read = "group" in row ? { group: row.group } : { problem: row.problem };
    const columns = call.with_columns ? row.cells : undefined;
    yield JSON.stringify({ row: row.index, id: row.id, place: row.place, ...read, columns } satisfies DatasetRow);
    if (row.index + 1 >= from + limit) return;
  }
}

/** A row that could not be parsed is null, so that the others keep their numbers. */
async function* columnLines(call: StreamCall & { type: "download" }, blobs: Blobs): AsyncGenerator<string> {
  for await (const { cells } of readStoredRows(call, blobs, { alsoRead: "all" })) yield JSON.stringify(cells ?? null);
}
