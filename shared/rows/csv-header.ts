import type { Options } from "csv-parse";
import { parse } from "csv-parse/sync";
import { FILE_LIMITS } from "./file-limits.ts";

export interface CsvHeader {
  options: Options;
  names: string[];
  /** How many records stand above it. */
  index: number;
}

const DELIMITERS = [",", "\t", ";", "|"];
const SEARCHED_RECORDS = 50;

const LENIENT: Options = {
  record_delimiter: ["\r\n", "\n", "\r"],
  // Both faults are judged a row at a time, so that the row fails alone.
  relax_column_count: true,
  relax_quotes: true,
  // The size limit does not count delimiters, so a line of nothing else would grow without bound.
  ignore_last_delimiters: FILE_LIMITS.csvColumns,
};

/** Finds the delimiter and the header: the first record with known column names, or else with several cells. */
export function findHeader(head: string, isKnown: (name: string) => boolean): CsvHeader | undefined {
  const candidates = DELIMITERS.flatMap((delimiter) => {
    const options = { ...LENIENT, delimiter };
    const records = parse(head, { ...options, to: SEARCHED_RECORDS, skip_records_with_error: true });
    return records.map((cells, index) => {
      const isSpaced = cells.length > 1 && cells.slice(1).every((cell) => cell.startsWith(" "));
      const names = cells.map((cell) => cell.trim().replace(/^"(.*)"$/, "$1"));
      return {
        header: { options: { ...options, ltrim: isSpaced }, names, index },
        known: Math.min(2, names.filter(isKnown).length),
        width: names.filter(Boolean).length,
      };
    });
  });
  const [best] = candidates
    .filter(({ width }) => width > 0)
    .sort((a, b) => {
      const byKind = b.known - a.known || Math.min(2, b.width) - Math.min(2, a.width);
      return byKind || a.header.index - b.header.index || b.width - a.width;
    });
  return best?.header;
}
