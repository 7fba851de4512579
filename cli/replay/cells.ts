import { cellAt, structuredIfJson } from "../../shared/rows/cells.ts";
import type { Cells } from "../../shared/rows/table.ts";

const MISSING = /^(|null|none|nan|na|n\/a)$/i;
const NUMBER = /^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i;
const PASSED = /^(true|yes|pass|passed|correct|1|1\.0+)$/i;
const FAILED = /^(false|no|fail|failed|incorrect|0|0\.0+)$/i;
/** A flat list in a cell of CSV, as JSON, pandas or NumPy writes it. */
const FLAT_LIST = /^\s*\[([^[\]{}"']*)\]\s*$/;

/** A list for a row that is a prompt, and one value for a row that is a candidate. */
export function valuesAt(row: Cells, path: string): unknown {
  const cell = cellAt(row, path);
  const items = typeof cell === "string" ? FLAT_LIST.exec(cell)?.[1] : undefined;
  return items === undefined ? structuredIfJson(cell) : items.split(/[\s,]+/).filter(Boolean);
}

/** Some pipelines wrap each value in a list of one. */
function textOf(value: unknown): string {
  const only = Array.isArray(value) && value.length <= 1 ? value[0] : value;
  return typeof only === "object" ? JSON.stringify(only) : String(only ?? "").trim();
}

/** Null for a missing score, and undefined for what is no score. */
export function scoreOf(value: unknown): number | null | undefined {
  const text = textOf(value);
  if (MISSING.test(text)) return null;
  return NUMBER.test(text) && Number.isFinite(Number(text)) ? Number(text) : undefined;
}

/** Null for a missing verdict, and undefined for what is no verdict. */
export function verdictOf(value: unknown): boolean | null | undefined {
  const text = textOf(value);
  if (MISSING.test(text)) return null;
  return PASSED.test(text) ? true : FAILED.test(text) ? false : undefined;
}
