import { createHash } from "node:crypto";
import { RequestError } from "../../shared/errors.ts";
import { LIMITS } from "../../shared/limits.ts";
import { quoted } from "../../shared/rows/columns.ts";
import { groupingValue, promptKeyOf } from "../../shared/rows/grouping.ts";
import type { BadRow, GoodRow, Row } from "../../shared/rows/row.ts";
import { isCells } from "../../shared/rows/table.ts";
import { sortable, sortedLines } from "./sorted-lines.ts";

/** A group is known by its first row. Members come with their group's together, and groups in that order. */
export interface Member {
  group: number;
  row: Row;
}

const KEY_LENGTH = 22;
const INDEX_LENGTH = sortable(0).length;

/** A bad row does not end a group, unless the group already has as many as it could have completions. */
export async function* adjacentGroups(rows: AsyncIterable<Row>): AsyncGenerator<Member> {
  let open: { key: string; group: number; badRows: number } | undefined;
  for await (const row of rows) {
    if ("group" in row) {
      const key = promptKeyOf(row);
      if (key !== open?.key) open = key === undefined ? undefined : { key, group: row.index, badRows: 0 };
    } else if (open && ++open.badRows > LIMITS.requestCompletions) open = undefined;
    yield { group: open?.group ?? row.index, row };
  }
}

/** Sorted twice: by value to bring a group together, then by first row so that results can stream from the start. */
export async function* groupsByValue(rows: AsyncIterable<Row>, path: string): AsyncGenerator<Member> {
  async function* byValue(): AsyncGenerator<string> {
    let [isFound, columns]: [boolean, string[] | undefined] = [false, undefined];
    for await (const { cells, ...row } of rows) {
      if (isCells(cells)) columns ??= Object.keys(cells);
      const value = "group" in row ? groupingValue(cells, row.group, path) : undefined;
      isFound ||= value !== undefined;
      const kept = "group" in row && value === undefined ? withoutValue(row, path) : row;
      const key = createHash("sha256").update(value === undefined ? `row ${row.index}` : `value ${value}`);
      yield key.digest("base64").slice(0, KEY_LENGTH) + sortable(row.index) + JSON.stringify(kept);
    }
    if (isFound) return;
    const message = `group_by: no row has a value at ${JSON.stringify(path)}. There are ${quoted(columns ?? [])}.`;
    throw new RequestError("invalid_request", message, "group_by");
  }
  async function* byFirstRow(): AsyncGenerator<string> {
    let [key, first] = ["", ""];
    for await (const line of sortedLines(byValue())) {
      if (key === "" || !line.startsWith(key)) {
        [key, first] = [line.slice(0, KEY_LENGTH), line.slice(KEY_LENGTH, KEY_LENGTH + INDEX_LENGTH)];
      }
      yield first + line.slice(KEY_LENGTH);
    }
  }
  for await (const line of sortedLines(byFirstRow())) {
    yield { group: Number(line.slice(0, INDEX_LENGTH)), row: JSON.parse(line.slice(2 * INDEX_LENGTH)) };
  }
}

function withoutValue({ index, place, id, group }: GoodRow, path: string): BadRow {
  const problem = `The row has no ${JSON.stringify(path)} to be grouped by.`;
  return { index, place, id, problem, completions: group.completions.length };
}
