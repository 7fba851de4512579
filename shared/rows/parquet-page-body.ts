// hyparquet trusts the lengths inside a page. These are the ones by which a few bytes can take gigabytes.
import { Buffer } from "node:buffer";
import { brotliDecompressSync, gunzipSync } from "node:zlib";
import type { CompressionCodec, Compressors, SchemaTree } from "hyparquet";
import type { parquetHeader } from "hyparquet/src/column.js";
import { decompressPage } from "hyparquet/src/datapage.js";
import { deltaBinaryUnpack } from "hyparquet/src/delta.js";
import { getMaxDefinitionLevel, getMaxRepetitionLevel } from "hyparquet/src/schema.js";
import { readVarInt } from "hyparquet/src/thrift.js";
import { decompressLz4, decompressLz4Raw, decompressZstd } from "hyparquet-compressors";

export type Header = ReturnType<typeof parquetHeader>;
type Reader = Parameters<typeof parquetHeader>[0];

/** A writer may fill up its last run. */
const PADDING_VALUES = 1024;

/** None of these writes more than the size that its page declares. Snappy is built in, and does the same. */
const BOUNDED_CODECS: Compressors = {
  GZIP: (input, length) => gunzipSync(input, { maxOutputLength: length }),
  BROTLI: (input, length) => brotliDecompressSync(input, { maxOutputLength: length }),
  ZSTD(input, length) {
    const output = new Uint8Array(length);
    decompressZstd(input, output);
    return output;
  },
  LZ4: decompressLz4,
  LZ4_RAW: decompressLz4Raw,
};

export function readerOf({ buffer, byteOffset, length }: Uint8Array): Reader {
  return { view: new DataView(buffer, byteOffset, length), offset: 0 };
}

/** Version 2 of a data page leaves its levels out of the compression. */
export function decompressed(stored: Uint8Array, header: Header, codec: CompressionCodec): Uint8Array {
  const { data_page_header_v2: v2, uncompressed_page_size: size } = header;
  const levelBytes = v2 ? v2.repetition_levels_byte_length + v2.definition_levels_byte_length : 0;
  if (!(levelBytes >= 0 && levelBytes <= size)) throw new Error("a page's levels do not fit it");
  if (v2?.is_compressed === false || size === levelBytes) return stored.subarray(0, size);
  const rest = decompressPage(stored.subarray(levelBytes), size - levelBytes, codec, BOUNDED_CODECS);
  return levelBytes === 0 ? rest : Buffer.concat([stored.subarray(0, levelBytes), rest]);
}

/** Checks a decompressed page's runs, and gives the bytes that its texts take beyond the size in its header. */
export function inspectBody(body: Uint8Array, header: Header, schemaPath: SchemaTree[]): number {
  const { data_page_header: v1, data_page_header_v2: v2 } = header;
  const data = header.type === "DATA_PAGE" ? v1 : v2;
  if (!data) return 0;
  const reader = readerOf(body);
  const levels = [
    [getMaxRepetitionLevel(schemaPath), v2?.repetition_levels_byte_length],
    [getMaxDefinitionLevel(schemaPath), v2?.definition_levels_byte_length],
  ];
  for (const [maxLevel = 0, declaredBytes] of levels) {
    if (maxLevel === 0) continue;
    const bytes = declaredBytes ?? reader.view.getUint32(reader.offset, true);
    if (declaredBytes === undefined) reader.offset += 4;
    checkRuns({ ...reader }, 32 - Math.clz32(maxLevel), data.num_values);
    reader.offset += bytes;
  }
  if (reader.offset >= body.length) return 0;
  if (data.encoding === "RLE") checkRuns({ ...reader, offset: reader.offset + 4 }, 1, data.num_values);
  else if (data.encoding.endsWith("_DICTIONARY")) {
    checkRuns(reader, reader.view.getUint8(reader.offset++), data.num_values);
  }
  return data.encoding === "DELTA_BYTE_ARRAY" ? repeatedPrefixBytes(reader, data.num_values) : 0;
}

function checkRuns(reader: Reader, bitWidth: number, values: number): void {
  for (let seen = 0; seen < values && reader.offset < reader.view.byteLength; ) {
    const opening = readVarInt(reader);
    const [isPacked, count] = [(opening & 1) === 1, opening >>> 1];
    seen += isPacked ? 8 * count : count;
    reader.offset += isPacked ? count * bitWidth : Math.ceil(bitWidth / 8);
    if (seen > values + PADDING_VALUES) throw new Error("a run is longer than its page");
  }
}

/** In this encoding a text repeats the start of the one before it. */
function repeatedPrefixBytes(reader: Reader, values: number): number {
  const ahead = { ...reader };
  const [, , count] = [readVarInt(ahead), readVarInt(ahead), readVarInt(ahead)];
  const lengths = new Int32Array(Math.min(count, values));
  deltaBinaryUnpack(reader, lengths.length, lengths);
  return lengths.reduce((sum, length) => sum + Math.abs(length), 0);
}
