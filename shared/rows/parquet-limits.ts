import type { ColumnMetaData } from "hyparquet";
import { RequestError } from "../errors.ts";
import { formatBytes, formatCount } from "../limits.ts";
import { FILE_LIMITS } from "./file-limits.ts";
import type { RandomAccess } from "./table.ts";

/** What a value counts for beside its text, since millions of them can be stored in a few bytes. */
const VALUE_BYTES = 32;

export async function checkFooter(file: RandomAccess): Promise<void> {
  const tail = new DataView(await file.slice(Math.max(0, file.byteLength - 8), file.byteLength));
  if (tail.byteLength < 8 || new TextDecoder().decode(tail.buffer.slice(4)) !== "PAR1") {
    throw new RequestError("invalid_request", "It is a Parquet file without its end. Copy or write it again.");
  }
  if (tail.getUint32(0, true) > FILE_LIMITS.parquetFooterBytes) {
    const limit = formatBytes(FILE_LIMITS.parquetFooterBytes);
    throw new RequestError("limit_exceeded", `Its Parquet footer is over ${limit}. Write it as several files.`);
  }
}

/** Bounds the memory that a file takes at once, and how far it expands in all. */
export class Budget {
  readonly #maxExpandedBytes: number;
  #expandedBytes = 0;
  #heldBytes = 0;

  /** The footer shows most bombs before a page is read. It can understate, so pages are counted as well. */
  constructor(fileBytes: number, chunks: ColumnMetaData[]) {
    this.#maxExpandedBytes = FILE_LIMITS.parquetFreeBytes + FILE_LIMITS.parquetRatio * fileBytes;
    for (const chunk of chunks) this.expand(Number(chunk.total_uncompressed_size), Number(chunk.num_values));
    this.#expandedBytes = 0;
  }

  expand(bytes: number, values = 0): void {
    this.#expandedBytes += bytes + VALUE_BYTES * values;
    if (this.#expandedBytes <= this.#maxExpandedBytes) return;
    const ratio = formatCount(FILE_LIMITS.parquetRatio);
    throw new RequestError("limit_exceeded", `It expands to over ${ratio} times its size. Save it as JSON Lines.`);
  }

  /** A negative number gives memory back. */
  hold(bytes: number): void {
    this.#heldBytes += bytes;
    if (this.#heldBytes <= FILE_LIMITS.parquetPageBytes) return;
    const limit = formatBytes(FILE_LIMITS.parquetPageBytes);
    const message = `A page of each of its columns would take over ${limit}. Write it with a smaller row_group_size.`;
    throw new RequestError("limit_exceeded", message);
  }
}
