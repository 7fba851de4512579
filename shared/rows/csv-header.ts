import type { Options } from "csv-parse";
import { parse } from "csv-parse/sync";
import { splitPath } from "./cells.ts";
import { folded, USUAL_NAMES } from "./columns.ts";
import { FILE_LIMITS } from "./file-limits.ts";

export interface CsvHeader {
  options: Options;
  names: string[];
  /** How many records stand above it. */
  index: number;
}

const DELIMITERS = [",", "\t", ";", "|"];
const LAYOUT_COLUMNS = ["chosen", "rejected", "conversations", "steps", "traj", "history", "tools", "metadata"];
const SEARCHED_RECORDS = 50;

const LENIENT: Options = {
  record_delimiter: ["\r\n", "\n", "\r"],
  // Both faults are judged a row at a time, so that the row fails alone.
  relax_column_count: true,
  relax_quotes: true,
  // A line of nothing but delimiters would otherwise become millions of cells.
  ignore_last_delimiters: FILE_LIMITS.csvColumns,
};

/** Finds the delimiter and the header: the first record with known column names, or else with several cells. */
export function findHeader(head: string, mappedPaths: string[]): CsvHeader | undefined {
  const mapped = mappedPaths.flatMap((path) => [path, splitPath(path, () => false)[0]]).map(folded);
  const knownNames = new Set([...Object.values(USUAL_NAMES).flat(), ...LAYOUT_COLUMNS, ...mapped]);
  const candidates = DELIMITERS.flatMap((delimiter) => {
    const options = { ...LENIENT, delimiter };
    const records = parse(head, { ...options, to: SEARCHED_RECORDS, skip_records_with_error: true });
    return records.map((cells, index) => {
      const isSpaced = cells.length > 1 && cells.slice(1).every((cell) => cell.startsWith(" "));
      const names = cells.map((cell) => cell.trim().replace(/^"(.*)"$/, "$1"));
      return {
        header: { options: { ...options, ltrim: isSpaced }, names, index },
        known: Math.min(2, names.filter((name) => knownNames.has(folded(name))).length),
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
