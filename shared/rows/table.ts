import { formatBytes, LIMITS } from "../limits.ts";

/** A row as its file has it. `place` is where its user would look for it, as in "Line 3". */
export type FileRow = { place: string; value: unknown } | { place: string; problem: string };

export type Cells = Record<string, unknown>;

/** An open file, before its columns have a meaning. */
export interface Table {
  format: "json" | "csv" | "parquet";
  /** Its first rows, or one made up from its schema. Empty when it has no row that can be read. */
  samples: Cells[];
  /** Called once. The rows have at least these columns, where the file does. */
  rows(columns: string[]): AsyncIterable<FileRow>;
}

/** Bytes that can be read in any order. `end` is exclusive. */
export interface RandomAccess {
  byteLength: number;
  slice(start: number, end?: number): Promise<ArrayBuffer>;
}

export const ROW_TOO_LARGE = `The row is over the limit of ${formatBytes(LIMITS.rowBytes)}. Make it several rows.`;

export const NOT_UTF8 = "It is not UTF-8 text. Save it as JSON Lines, JSON or CSV in UTF-8.";

export function isCells(value: unknown): value is Cells {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}
