import {
  cachedAsyncBuffer,
  type FileMetaData,
  parquetMetadataAsync,
  parquetReadObjects,
  parquetSchema,
} from "hyparquet";
import { messageOf, RequestError } from "../errors.ts";
import { formatCount } from "../limits.ts";
import { FILE_LIMITS } from "./file-limits.ts";
import { BOUNDED_CODECS, checkFooter, checkRowGroup } from "./parquet-limits.ts";
import { exampleOf, JsonCell, plainRow, withWholeDecimals } from "./parquet-values.ts";
import { type FileRow, isCells, type RandomAccess, type Table } from "./table.ts";

/** A failure of the caller's source, which may be worth a retry, as a damaged file is not. */
class SourceFailure extends Error {}

export async function openParquet(source: RandomAccess): Promise<Table> {
  const file: RandomAccess = {
    byteLength: source.byteLength,
    async slice(start, end = source.byteLength) {
      if (!(start >= 0 && start <= end && end <= source.byteLength)) throw new Error("a part lies outside the file");
      return source.slice(start, end).catch((cause: unknown) => Promise.reject(new SourceFailure("", { cause })));
    },
  };
  try {
    await checkFooter(file);
    const written = await parquetMetadataAsync(file);
    const metadata = { ...written, schema: written.schema.map(withWholeDecimals) };
    const samples = [exampleOf(parquetSchema(metadata))].filter(isCells);
    return { format: "parquet", samples, rows: (columns) => readRowGroups(file, metadata, columns) };
  } catch (error) {
    throw explained(error);
  }
}

async function* readRowGroups(
  source: RandomAccess,
  metadata: FileMetaData,
  columns: string[],
): AsyncGenerator<FileRow> {
  const tally = { bytes: 0 };
  let number = 0;
  for (const rowGroup of metadata.row_groups) {
    const alone = { ...metadata, row_groups: [rowGroup], num_rows: rowGroup.num_rows };
    const rows = await readWhole(source, alone, columns).catch((error: unknown) => Promise.reject(explained(error)));
    for (const row of rows) {
      yield rowOf(row, `Row ${++number}`, tally);
      if (tally.bytes > FILE_LIMITS.parquetFreeBytes + FILE_LIMITS.parquetRatio * source.byteLength) {
        const ratio = formatCount(FILE_LIMITS.parquetRatio);
        throw new RequestError("limit_exceeded", `It expands to over ${ratio} times its size. Save it as JSON Lines.`);
      }
    }
  }
}

async function readWhole(source: RandomAccess, metadata: FileMetaData, columns: string[]): Promise<unknown[]> {
  // The check and the reader ask for the same ranges.
  const file = cachedAsyncBuffer(source, { minSize: 0 });
  const chunks = metadata.row_groups
    .flatMap((rowGroup) => rowGroup.columns.flatMap(({ meta_data }) => meta_data ?? []))
    .filter(({ path_in_schema: [name = ""] }) => columns.includes(name));
  await checkRowGroup(file, Number(metadata.num_rows), chunks);
  const parsers = { jsonFromBytes: (bytes: Uint8Array) => bytes && new JsonCell(bytes) };
  return parquetReadObjects({ file, metadata, columns, compressors: BOUNDED_CODECS, parsers });
}

function rowOf(row: unknown, place: string, tally: { bytes: number }): FileRow {
  try {
    return { place, value: plainRow(row, tally) };
  } catch (error) {
    return { place, problem: messageOf(error) };
  }
}

function explained(error: unknown): unknown {
  if (error instanceof SourceFailure) return error.cause;
  if (error instanceof RequestError) return error;
  return new RequestError(
    "invalid_request",
    `Its Parquet data is damaged or of an unknown kind (${messageOf(error)}).`,
  );
}
