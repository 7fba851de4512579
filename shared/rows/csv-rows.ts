import { Buffer } from "node:buffer";
import { CsvError, type Options, Parser } from "csv-parse";
import { RequestError } from "../errors.ts";
import { formatBytes, LIMITS } from "../limits.ts";
import { peek, reaches } from "./chunks.ts";
import { type CsvHeader, findHeader } from "./csv-header.ts";
import { type FileRow, NOT_UTF8, ROW_TOO_LARGE, type Table } from "./table.ts";

interface CsvRecord {
  line: number;
  cells: string[];
  problem?: string;
}

const HEAD_CHARACTERS = 2 ** 16;
const QUOTE_REMEDY = "Put the cell in quotes, and double each quote inside it.";

/** CSV and TSV. Every cell is text here, since only the field that it is mapped to can tell whether it is JSON. */
export async function openCsv(
  bytes: AsyncIterable<Uint8Array>,
  mappedPaths: string[],
  warn: (message: string) => void,
): Promise<Table> {
  const text = await peek(decodeUtf8(bytes), reaches(HEAD_CHARACTERS));
  const head = text.head.join("").slice(0, HEAD_CHARACTERS);
  const header = findHeader(head, mappedPaths) ?? { options: {}, names: [], index: -1 };
  const endsInCrlf = /^[^\n]*\r\n/.test(head);
  const fileRows = rowsUnder(header, readRecords(text.all, header.options), endsInCrlf, warn);
  const { head: first, all } = await peek(fileRows, () => true);
  const named = header.names.filter(Boolean);
  const sample = first[0] && "value" in first[0] ? first[0].value : {};
  return {
    format: "csv",
    samples: first.length === 0 ? [] : [Object.assign(Object.fromEntries(named.map((name) => [name, ""])), sample)],
    rows(columns) {
      const twice = columns.find((name) => named.indexOf(name) !== named.lastIndexOf(name));
      if (twice === undefined) return all;
      throw new RequestError("invalid_request", `It has two columns named ${JSON.stringify(twice)}. Rename one.`);
    },
  };
}

async function* decodeUtf8(bytes: AsyncIterable<Uint8Array>): AsyncGenerator<string> {
  const decoder = new TextDecoder("utf-8", { fatal: true, ignoreBOM: false });
  function decode(chunk?: Uint8Array): string {
    try {
      return decoder.decode(chunk, { stream: chunk !== undefined });
    } catch {
      throw new RequestError("invalid_request", NOT_UTF8);
    }
  }
  for await (const chunk of bytes) yield decode(chunk);
  decode();
}

async function* rowsUnder(
  { names, index }: CsvHeader,
  records: AsyncIterable<CsvRecord>,
  endsInCrlf: boolean,
  warn: (message: string) => void,
): AsyncGenerator<FileRow> {
  const leastCells = names.findLastIndex(Boolean) + 1;
  const named = [...names.entries()].filter(([, name]) => name);
  let count = 0;
  for await (const { line, cells, problem } of records) {
    const place = `Line ${line}`;
    const isAbove = count++ < index;
    if (problem !== undefined) yield { place, problem };
    else if (cells.every((cell) => cell.trim() === "")) continue;
    else if (isAbove) warn(`${place} is above the header, and is not read.`);
    // Files that were joined repeat their header.
    else if (count === index + 1 || names.every((name, column) => name === cells[column]?.trim())) continue;
    else if (cells.length < leastCells || cells.length > names.length) {
      const counts = `The row has ${cells.length} cells, and the header has ${names.length}.`;
      yield { place, problem: `${counts} Put quotes around a cell that holds a separator or a line break.` };
    } else {
      // What turns a file's line ends into CRLF does so inside cells too.
      const texts = endsInCrlf ? cells.map((cell) => cell.replaceAll("\r\n", "\n")) : cells;
      yield { place, value: Object.fromEntries(named.map(([column, name]) => [name, texts[column]])) };
    }
  }
}

async function* readRecords(text: AsyncIterable<string>, options: Options): AsyncGenerator<CsvRecord> {
  const ready: CsvRecord[] = [];
  // The parser's own count takes a CRLF inside a cell for two lines.
  let line = 1;
  let heldCharacters = 0;
  const parser = new Parser({
    ...options,
    raw: true,
    // Records are taken here because a stream drops those that it holds when it fails.
    on_record(parsed: unknown) {
      const { record: cells, raw } = parsed as { record: string[]; raw: string };
      const lastLine = cells.reduce(
        (sum, cell) => (cell.includes("\n") ? sum + cell.split("\n").length - 1 : sum),
        line,
      );
      ready.push({ line, cells, problem: problemOf(cells, raw, lastLine) });
      line = lastLine + 1;
      heldCharacters = 0;
      return null;
    },
  }).on("error", () => {});

  for await (const chunk of text) {
    heldCharacters += chunk.length;
    const error = await new Promise((resolve) => parser.write(chunk, resolve));
    yield* ready.splice(0);
    if (error) throw refusal(error, line);
    if (heldCharacters > 2 * LIMITS.rowBytes) {
      const message = `Line ${line} is far over the limit of ${formatBytes(LIMITS.rowBytes)}, or leaves a quote open.`;
      throw new RequestError("limit_exceeded", message);
    }
  }
  const error = await new Promise((resolve) => parser.end(resolve));
  yield* ready;
  if (error instanceof CsvError && error.code === "CSV_QUOTE_NOT_CLOSED") {
    yield { line, cells: [], problem: `A quote is never closed, so the rest of the file is not read. ${QUOTE_REMEDY}` };
  } else if (error) throw refusal(error, line);
}

function problemOf(cells: string[], raw: string, lastLine: number): string | undefined {
  if (Buffer.byteLength(raw) > LIMITS.rowBytes) return ROW_TOO_LARGE;
  // A stray quote runs on to the next one, and what it takes in can happen to have the right number of cells.
  const ranOn = cells.some((cell) => cell.includes("\n") && !raw.includes(`"${cell.replaceAll('"', '""')}"`));
  return ranOn ? `A stray quote makes the row run on to line ${lastLine}. ${QUOTE_REMEDY}` : undefined;
}

function refusal(error: unknown, line: number): unknown {
  if (!(error instanceof CsvError)) return error;
  return new RequestError("invalid_request", `Line ${line} is not valid CSV (${error.code}). ${QUOTE_REMEDY}`);
}
