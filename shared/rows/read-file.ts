import type { Mapping } from "../schemas/mapping.ts";
import { splitPath } from "./cells.ts";
import { Columns, folded, hasOwnNames, pathsOf, quoted, USUAL_NAMES } from "./columns.ts";
import { openTable, type RowSource } from "./formats.ts";
import { type ChosenMapping, chooseMapping, columnsRead } from "./mapping.ts";
import { type Row, readRows } from "./row.ts";
import { rowMapper } from "./row-mapper.ts";

export interface Reading {
  mapping?: Mapping;
  /** Paths that each row's `cells` must have, beyond those that are mapped. Parquet reads no other column. */
  alsoRead?: string[] | "all";
  /** Called before the first row. JSON that is written as the API's groups are has no mapping. */
  onMapping(chosen: ChosenMapping): void;
  warn(message: string): void;
}

const LAYOUT_COLUMNS = ["chosen", "rejected", "conversations", "steps", "traj", "history", "tools", "metadata"];

/** A file's rows, in order. A row that cannot be read is a `BadRow`. A file that cannot is a `RequestError`. */
export async function* readFileRows(
  source: RowSource,
  { mapping = {}, alsoRead = [], onMapping, warn }: Reading,
): AsyncGenerator<Row> {
  const given = mapping.columns ?? {};
  const mapped = pathsOf(given).flatMap((path) => [path, splitPath(path, () => false)[0]]);
  const known = new Set([...Object.values(USUAL_NAMES).flat(), ...LAYOUT_COLUMNS, ...mapped.map(folded)]);
  const table = await openTable(source, (name) => known.has(folded(name)), warn);

  const isAsked = mapping.layout !== undefined || Object.keys(given).length > 0;
  const own = table.format === "json" && !isAsked ? table.samples.find(hasOwnNames) : undefined;
  if (own) warnOfUnreadReference(Object.keys(own), warn);
  // With no sample every row is bad, and each says why.
  if (own || table.samples.length === 0) return yield* readRows(table.rows([]));

  const columns = new Columns(table.samples, given);
  const chosen = chooseMapping(columns, mapping);
  onMapping(chosen);
  const read = columnsRead(chosen.columns, columns.names);
  if (chosen.columns.reference === undefined) {
    warnOfUnreadReference(
      columns.names.filter((name) => !read.includes(name)),
      warn,
    );
  }
  const more =
    alsoRead === "all"
      ? columns.names
      : alsoRead.map((path) => splitPath(path, (name) => columns.names.includes(name))[0]);
  const wanted = columns.names.filter((name) => read.includes(name) || more.includes(name));
  yield* readRows(table.rows(wanted), rowMapper(chosen, table.format === "csv"));
}

function warnOfUnreadReference(names: string[], warn: Reading["warn"]): void {
  const likely = names.filter((name) => USUAL_NAMES.reference.includes(folded(name)));
  if (likely.length === 0 || names.includes("reference")) return;
  warn(`No reference is read from ${quoted(likely)}. If the scorer needs one, give --map reference=COLUMN.`);
}
