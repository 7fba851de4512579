import { Buffer } from "node:buffer";
import type { ColumnMetaData } from "hyparquet";
import { parquetHeader, readPage } from "hyparquet/src/column.js";
import { convert } from "hyparquet/src/convert.js";
import { MIB } from "../limits.ts";
import type { Budget } from "./parquet-limits.ts";
import { decompressed, type Header, inspectBody, readerOf } from "./parquet-page-body.ts";
import type { RandomAccess } from "./table.ts";

export type Decoder = Omit<Parameters<typeof readPage>[2], "codec">;
export type Page = ReturnType<typeof readPage> & { heldBytes: number };

/** A page's header does not give its own length. */
const MAX_HEADER_BYTES = MIB / 4;
const READ_AHEAD_BYTES = MIB;
/** The memory of a value that is decoded to an object, and of a number or a dictionary's index. */
const [OBJECT_BYTES, SLOT_BYTES] = [200, 32];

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

  const plain = { ...decoder, codec: "UNCOMPRESSED" } as const;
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
    const body = decompressed(unread.subarray(0, header.compressed_page_size), header, chunk.codec);
    unread = unread.subarray(header.compressed_page_size);
    const moreBytes = inspectBody(body, header, decoder.schemaPath);
    budget.hold(moreBytes);
    budget.expand(moreBytes);
    heldBytes += moreBytes;

    const page = readPage(readerOf(body), { ...header, compressed_page_size: body.length }, plain, dictionary, 0);
    if (header.type === "DICTIONARY_PAGE") {
      dictionary = page.data && convert(page.data, plain);
      ownBytes += heldBytes;
    } else yield { ...page, heldBytes };
  }
  budget.hold(-ownBytes);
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
