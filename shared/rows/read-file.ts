import type { ColumnMapping, LayoutName, Mapping } from "../schemas/mapping.ts";
import { Columns, folded, hasOwnNames, howToMap, pathsOf, quoted, USUAL_NAMES } from "./columns.ts";
import { openTable, type RowSource } from "./formats.ts";
import { LAYOUTS } from "./layouts/index.ts";
import { type ChosenMapping, chooseMapping, columnOf } from "./mapping.ts";
import { type Row, readRows } from "./row.ts";
import { rowMapper } from "./row-mapper.ts";

export interface Reading {
  mapping?: Mapping;
  /** Paths that each row's `cells` must have, in any spelling, beyond those that are mapped. Parquet reads no other column. */
  alsoRead?: string[] | "all";
  /** Called before the first row. For JSON in the API's own names, the mapping has no columns. */
  onMapping(chosen: ChosenMapping, columns: string[]): void;
  warn(message: string): void;
}

/** A file's rows, in order. A row that cannot be read is a `BadRow`. A file that cannot is a `RequestError`. */
export async function* readFileRows(
  source: RowSource,
  { mapping = {}, alsoRead = [], onMapping, warn }: Reading,
): AsyncGenerator<Row> {
  const given = mapping.columns ?? {};
  const table = await openTable(source, pathsOf(given), warn);
  // With no sample every row is bad, and each says why.
  if (table.samples.length === 0) return yield* readRows(table.rows([]));

  const columns = new Columns(table.samples, given);
  const isAsked = (mapping.layout ?? "completions") !== "completions" || Object.keys(given).length > 0;
  if (table.format === "json" && !isAsked && table.samples.some(hasOwnNames) && !hasOtherNames(columns)) {
    onMapping({ layout: "completions", columns: {} }, columns.names);
    return yield* readRows(table.rows([]));
  }

  const chosen = chooseMapping(columns, mapping);
  onMapping(chosen, columns.names);
  const read = pathsOf(chosen.columns).map((path) => columnOf(path, columns.names));
  warnOfUnreadReference(chosen.columns, columns, warn);
  const more = alsoRead === "all" ? columns.names : alsoRead.map((path) => columnOf(path, columns.names));
  const [mapped, asked] = [new Set(read), new Set(more.map(folded))];
  const rows = table.rows(columns.names.filter((name) => mapped.has(name) || asked.has(folded(name))));
  const all = table.format === "json" ? { ...laterColumns(chosen.layout, columns), ...chosen.columns } : chosen.columns;
  yield* readRows(rows, rowMapper({ ...chosen, columns: all }, table.format === "csv"));
}

export function warnOfUnreadReference(mapped: ColumnMapping, columns: Columns, warn: Reading["warn"]): void {
  const read = pathsOf(mapped).map((path) => columnOf(path, columns.names));
  const unread = columns.among(USUAL_NAMES.reference).filter((name) => !read.includes(name));
  if (mapped.reference !== undefined || unread.length === 0) return;
  warn(`No reference is read, though ${quoted(unread)} could be one. ${howToMap("reference")}`);
}

function hasOtherNames(columns: Columns): boolean {
  const found = [...columns.candidates("reference"), ...columns.candidates("id")];
  return found.some((name) => name !== "reference" && name !== "id");
}

/** A row of JSON can have an optional field that none of the sampled rows has. */
export function laterColumns(layout: LayoutName, columns: Columns): ColumnMapping {
  const fields = ["reference", "id", "tools", "metadata", ...(LAYOUTS[layout].optional ?? [])];
  return Object.fromEntries(fields.filter((field) => !columns.has(field)).map((field) => [field, field]));
}
