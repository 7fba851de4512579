import { Buffer } from "node:buffer";
import { brotliDecompressSync, gunzipSync } from "node:zlib";
import type { ColumnMetaData, Compressors } from "hyparquet";
import { parquetHeader, readPage } from "hyparquet/src/column.js";
import { convert } from "hyparquet/src/convert.js";
import { decompressPage } from "hyparquet/src/datapage.js";
import { deltaBinaryUnpack } from "hyparquet/src/delta.js";
import { getMaxDefinitionLevel, getMaxRepetitionLevel } from "hyparquet/src/schema.js";
import { readVarInt } from "hyparquet/src/thrift.js";
import { decompressLz4, decompressLz4Raw, decompressZstd } from "hyparquet-compressors";
import { MIB } from "../limits.ts";
import type { Budget } from "./parquet-limits.ts";
import type { RandomAccess } from "./table.ts";

export type Decoder = Parameters<typeof readPage>[2];
export type Page = ReturnType<typeof readPage> & { heldBytes: number };
type Header = ReturnType<typeof parquetHeader>;

/** A page's header does not give its own length. */
const MAX_HEADER_BYTES = MIB / 4;
const READ_AHEAD_BYTES = MIB;
/** The memory of a value that is decoded to an object, and of a number or a dictionary's index. */
const [OBJECT_BYTES, SLOT_BYTES] = [200, 32];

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

/**
 * The data pages of a column in a row group. hyparquet's own reader holds the whole group, and pandas writes a million
 * rows as one. The caller gives each page's `heldBytes` back to the budget.
 */
export async function* readPages(
  file: RandomAccess,
  chunk: ColumnMetaData,
  decoder: Decoder,
  budget: Budget,
): AsyncGenerator<Page> {
  let fetchedTo = Number(chunk.dictionary_page_offset || chunk.data_page_offset);
  const end = fetchedTo + Number(chunk.total_compressed_size);
  let unread: Uint8Array = new Uint8Array(0);
  async function fill(bytes: number): Promise<void> {
    if (unread.length >= bytes || fetchedTo === end) return;
    const from = fetchedTo;
    fetchedTo = Math.min(end, from + bytes + READ_AHEAD_BYTES);
    unread = Buffer.concat([unread, new Uint8Array(await file.slice(from, fetchedTo))]);
  }

  let dictionary: Page["data"];
  let ownBytes = Math.min(end - fetchedTo, MAX_HEADER_BYTES + READ_AHEAD_BYTES);
  budget.hold(ownBytes);
  for (await fill(MAX_HEADER_BYTES); unread.length > 1; await fill(MAX_HEADER_BYTES)) {
    const reader = readerOf(unread);
    const header = parquetHeader(reader);
    unread = unread.subarray(reader.offset);
    let heldBytes = reserve(header, decoder, budget);
    await fill(header.compressed_page_size);
    if (unread.length < header.compressed_page_size) throw new Error("a page runs past its column");
    const body = unread.subarray(0, header.compressed_page_size);
    unread = unread.subarray(body.length);
    const prefixBytes = repeatedPrefixBytes(body, header, decoder);
    budget.hold(prefixBytes);
    heldBytes += prefixBytes;

    const page = readPage(readerOf(body), header, decoder, dictionary, 0);
    if (header.type === "DICTIONARY_PAGE") {
      dictionary = page.data && convert(page.data, decoder);
      ownBytes += heldBytes;
    } else yield { ...page, heldBytes };
  }
  budget.hold(-ownBytes);
}

function readerOf({ buffer, byteOffset, length }: Uint8Array): { view: DataView; offset: number } {
  return { view: new DataView(buffer, byteOffset, length), offset: 0 };
}

/** Counts a page by its header, before any of it is fetched or decompressed. */
function reserve(header: Header, { type }: Decoder, budget: Budget): number {
  const data = header.data_page_header ?? header.data_page_header_v2;
  const values = (data ?? header.dictionary_page_header)?.num_values ?? 0;
  const sizes = [header.compressed_page_size, header.uncompressed_page_size];
  if (!(Math.min(...sizes, values, header.data_page_header_v2?.num_nulls ?? 0) >= 0)) {
    throw new Error("a page has no size");
  }
  const hasObjects = type.endsWith("BYTE_ARRAY") && !data?.encoding.endsWith("_DICTIONARY");
  const heldBytes = Math.max(...sizes) + values * (hasObjects ? OBJECT_BYTES : SLOT_BYTES);
  budget.hold(heldBytes);
  budget.expand(header.uncompressed_page_size, values);
  return heldBytes;
}

/** In this encoding a text repeats the start of the one before it, and the header's size leaves that out. */
function repeatedPrefixBytes(body: Uint8Array, header: Header, { codec, schemaPath }: Decoder): number {
  const { data_page_header: v1, data_page_header_v2: v2, uncompressed_page_size: size } = header;
  const data = v1 ?? v2;
  if (data?.encoding !== "DELTA_BYTE_ARRAY") return 0;
  const levelBytes = v2 ? v2.repetition_levels_byte_length + v2.definition_levels_byte_length : 0;
  if (size === levelBytes) return 0;
  const ownCodec = v2?.is_compressed === false ? "UNCOMPRESSED" : codec;
  const reader = readerOf(decompressPage(body.subarray(levelBytes), size - levelBytes, ownCodec, BOUNDED_CODECS));
  for (const maxLevel of v1 ? [getMaxRepetitionLevel(schemaPath), getMaxDefinitionLevel(schemaPath)] : []) {
    if (maxLevel > 0) reader.offset += 4 + reader.view.getUint32(reader.offset, true);
  }
  const ahead = { ...reader };
  const [, , count] = [readVarInt(ahead), readVarInt(ahead), readVarInt(ahead)];
  const lengths = new Int32Array(Math.min(count, data.num_values));
  deltaBinaryUnpack(reader, lengths.length, lengths);
  return lengths.reduce((sum, length) => sum + Math.abs(length), 0);
}
