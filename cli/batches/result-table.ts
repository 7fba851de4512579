import { splitPath, structuredIfJson } from "../../shared/rows/cells.ts";
import { type Cells, isCells } from "../../shared/rows/table.ts";
import type { Mapping } from "../client/index.ts";
import { type Joined, withColumns } from "./join.ts";

/** A table's row for each completion. */
export async function* flatRows(all: AsyncIterable<Joined>, mapping: Mapping | null): AsyncGenerator<object> {
  for await (const { line, row } of all) {
    const columnsOf = dealer(row?.columns, mapping, line.results.length);
    for (const [index, result] of line.results.entries()) {
      const { score, passed, advantage, error, steps, components = {}, channels, truncated, details } = result;
      const ours = {
        ...{ row: line.row, id: line.id, group: line.group, completion_index: index, score, passed, advantage },
        error_code: error?.code ?? null,
        error_message: error?.message ?? null,
        error_fault: error?.fault ?? null,
        ...Object.fromEntries(Object.entries(components).map(([name, value]) => [`components.${name}`, value])),
        ...{ channels, steps, truncated, details },
        // Once is enough, and a large group would otherwise repeat it for each completion.
        group_details: index === 0 ? line.details : undefined,
      };
      yield withColumns(ours, columnsOf(index), "table");
    }
  }
}

/** The column that lists a row's completions gives each of them its own item. The others are repeated. */
function dealer(columns: unknown, mapping: Mapping | null, count: number): (index: number) => Cells | undefined {
  if (!isCells(columns)) return () => undefined;
  const [name] = splitPath(mapping?.columns?.completions ?? "completions", (each) => Object.hasOwn(columns, each));
  const list = structuredIfJson(columns[name]);
  if (!Array.isArray(list) || list.length !== count) return () => columns;
  return (index) => ({ ...columns, [name]: list[index] });
}
