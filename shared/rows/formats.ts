import { Buffer } from "node:buffer";
import { RequestError } from "../errors.ts";
import { formatCount, LIMITS } from "../limits.ts";
import { peek, reaches } from "./chunks.ts";
import { hasOwnNames } from "./columns.ts";
import { gunzip } from "./gzip.ts";
import { readJsonRows } from "./json-rows.ts";
import { type Cells, isCells, NOT_UTF8, type RandomAccess, type Table } from "./table.ts";

export interface RowSource {
  /** Its extension settles whether text is JSON or CSV. Without one, the first lines do. */
  name: string;
  /** The caller closes it, since Parquet and a refused file leave it unfinished. */
  bytes: AsyncIterable<Uint8Array>;
  /** The same bytes. Only Parquet needs it. */
  randomAccess?: RandomAccess;
}

const SAMPLED_ROWS = 100;
const MAX_OPENING_BAD_ROWS = 10_000;
const SNIFFED_BYTES = 2 ** 16;

const UNREAD_FORMATS: [magic: string, message: string][] = [
  ["PK\x03\x04", "It is a zip archive or a spreadsheet. Unpack it, or save it as CSV in UTF-8."],
  ["\x28\xb5\x2f\xfd", "It is compressed with zstd. Unpack it, or use gzip."],
  ["\xfd7zXZ", "It is compressed with xz. Unpack it, or use gzip."],
  ["\x1f\x8b", "It is gzipped twice. Unzip it once."],
  ["\xff\xfe", NOT_UTF8],
  ["\xfe\xff", NOT_UTF8],
  ["ARROW1", "It is an Arrow file. Save it as Parquet."],
];

/** The CSV and Parquet libraries are loaded on demand, so that they do not slow every command's start. */
export async function openTable(
  { name, bytes, randomAccess }: RowSource,
  mappedPaths: string[],
  warn: (message: string) => void,
): Promise<Table> {
  const stored = await opening(bytes);
  const isGzip = stored.start.startsWith("\x1f\x8b");
  const { start, all } = isGzip ? await opening(gunzip(stored.all)) : stored;
  if (start.startsWith("PAR1")) {
    if (randomAccess && !isGzip) return (await import("./parquet-rows.ts")).openParquet(randomAccess);
    throw new RequestError(
      "invalid_request",
      "Parquet cannot be read from a pipe or through gzip. Give the file itself.",
    );
  }
  const unread = UNREAD_FORMATS.find(([magic]) => start.startsWith(magic));
  if (unread) throw new RequestError("invalid_request", unread[1]);
  const open = isJson(name, start) ? openJson : (await import("./csv-rows.ts")).openCsv;
  return open(all, mappedPaths, warn);
}

/** The first bytes, a character each. JSON shows itself at once, so that a slow pipe of it is not waited for. */
async function opening(bytes: AsyncIterable<Uint8Array>): Promise<{ start: string; all: AsyncIterable<Uint8Array> }> {
  const isLong = reaches(SNIFFED_BYTES);
  let start = "";
  const { all } = await peek(bytes, (chunk) => {
    start += Buffer.from(chunk.subarray(0, SNIFFED_BYTES - start.length)).toString("latin1");
    return isLong(chunk) || start.startsWith('{"');
  });
  return { start: start.replace(/^\xef\xbb\xbf/, ""), all };
}

function isJson(name: string, start: string): boolean {
  if (/^\s*(\[\s*)?\{\s*"/.test(start)) return true;
  if (/\.[ct]sv(\.gz)?$/i.test(name)) return false;
  // The first line may be a damaged row. No line of CSV opens with a key, since the quotes in a cell are doubled.
  return /\.(jsonl?|ndjson)(\.gz)?$/i.test(name) || /^\s*([{[]|$)/.test(start) || /^\{"\w+":/m.test(start);
}

async function openJson(
  bytes: AsyncIterable<Uint8Array>,
  mappedPaths: string[],
  warn: (message: string) => void,
): Promise<Table> {
  const isLarge = reaches(LIMITS.rowBytes);
  const samples: Cells[] = [];
  let count = 0;
  const { all } = await peek(readJsonRows(bytes, warn), (row) => {
    const value = "value" in row ? row.value : undefined;
    if (isCells(value)) samples.push(value);
    const isFull = ++count >= MAX_OPENING_BAD_ROWS || isLarge(JSON.stringify(value ?? null));
    if (isFull && samples.length === 0) {
      const cause = "problem" in row ? row.problem : "A row is an object.";
      const message = `None of its first ${formatCount(count)} rows can be read. ${row.place}: ${cause}`;
      throw new RequestError("invalid_request", message);
    }
    // A row in the API's own names needs no others, so that a slow pipe of them is scored as it comes.
    return isFull || (hasOwnNames(value) && mappedPaths.length === 0) || samples.length >= SAMPLED_ROWS;
  });
  return { format: "json", samples, rows: () => all };
}
