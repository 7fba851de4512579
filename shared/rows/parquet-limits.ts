import { brotliDecompressSync, gunzipSync } from "node:zlib";
import type { AsyncBuffer, ColumnMetaData, Compressors } from "hyparquet";
import { parquetHeader } from "hyparquet/src/column.js";
import { decompressLz4, decompressLz4Raw, decompressZstd } from "hyparquet-compressors";
import { RequestError } from "../errors.ts";
import { formatBytes, formatCount } from "../limits.ts";
import { FILE_LIMITS } from "./file-limits.ts";

/** None of these writes more than the size that its page declares. Snappy is built in, and does the same. */
export const BOUNDED_CODECS: Compressors = {
  GZIP: (input, length) => gunzipSync(input, { maxOutputLength: length || 1 }),
  BROTLI: (input, length) => brotliDecompressSync(input, { maxOutputLength: length || 1 }),
  ZSTD(input, length) {
    const output = new Uint8Array(length);
    decompressZstd(input, output);
    return output;
  },
  LZ4: decompressLz4,
  LZ4_RAW: decompressLz4Raw,
};

export async function checkFooter(file: AsyncBuffer): Promise<void> {
  const tail = new DataView(await file.slice(Math.max(0, file.byteLength - 8), file.byteLength));
  if (tail.byteLength < 8 || new TextDecoder().decode(tail.buffer.slice(4)) !== "PAR1") {
    throw new RequestError("invalid_request", "It is a Parquet file without its end. Copy or write it again.");
  }
  if (tail.getUint32(0, true) > FILE_LIMITS.parquetFooterBytes) {
    const limit = formatBytes(FILE_LIMITS.parquetFooterBytes);
    throw new RequestError("limit_exceeded", `Its Parquet footer is over ${limit}. Write it as several files.`);
  }
}

/** Refuses a row group before any of it is decompressed. */
export async function checkRowGroup(file: AsyncBuffer, rows: number, chunks: ColumnMetaData[]): Promise<void> {
  const sum = (sizeOf: (chunk: ColumnMetaData) => bigint): number =>
    chunks.reduce((total, chunk) => total + Number(sizeOf(chunk)), 0);
  checkSize(
    sum((chunk) => chunk.total_compressed_size),
    rows,
  );
  checkSize(
    sum((chunk) => chunk.total_uncompressed_size),
    sum((chunk) => chunk.num_values),
  );

  // The footer can understate. Memory is allotted by what each page's header says.
  let [bytes, values] = [0, 0];
  for (const chunk of chunks) {
    const start = Number(chunk.dictionary_page_offset || chunk.data_page_offset);
    const reader = {
      view: new DataView(await file.slice(start, start + Number(chunk.total_compressed_size))),
      offset: 0,
    };
    while (reader.offset < reader.view.byteLength - 1) {
      const page = parquetHeader(reader);
      const count = (page.data_page_header ?? page.data_page_header_v2 ?? page.dictionary_page_header)?.num_values ?? 0;
      if (!(Math.min(page.compressed_page_size, page.uncompressed_page_size, count) >= 0)) {
        throw new Error("a page has no size");
      }
      reader.offset += page.compressed_page_size;
      bytes += page.uncompressed_page_size;
      values += count;
      checkSize(bytes, values);
    }
  }
}

function checkSize(bytes: number, values: number): void {
  if (bytes <= FILE_LIMITS.rowGroupBytes && values <= FILE_LIMITS.rowGroupValues) return;
  const limits = `${formatBytes(FILE_LIMITS.rowGroupBytes)} or ${formatCount(FILE_LIMITS.rowGroupValues)} values`;
  throw new RequestError("limit_exceeded", `A row group holds over ${limits}. Write it with a smaller row_group_size.`);
}
