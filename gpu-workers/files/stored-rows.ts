import { RequestError } from "../../shared/errors.ts";
import type { StoredRows } from "../../shared/file-protocol.ts";
import { type Reading, readFileRows } from "../../shared/rows/read-file.ts";
import type { Row } from "../../shared/rows/row.ts";
import type { Blobs } from "./blobs.ts";

/** A dataset's rows, numbered through all of its files. With several files, a row's place names its own. */
export async function* readStoredRows(
  { files, mapping }: StoredRows,
  blobs: Blobs,
  reading: Partial<Omit<Reading, "mapping">> = {},
): AsyncGenerator<Row> {
  let index = 0;
  for (const file of files) {
    const source = { name: file.name, bytes: blobs.bytesOf(file), randomAccess: blobs.rangesOf(file) };
    const named = files.length > 1 ? `${file.name}: ` : "";
    try {
      for await (const row of readFileRows(source, {
        onMapping() {},
        warn() {},
        ...reading,
        mapping: mapping ?? undefined,
      })) {
        row.index = index++;
        row.place = named + row.place;
        yield row;
      }
    } catch (error) {
      if (error instanceof RequestError) error.message = named + error.message;
      throw error;
    }
  }
}

export function problemOf({ place }: Pick<Row, "place">, problem: string): string {
  return `${place}: ${problem}`;
}
