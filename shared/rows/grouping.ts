import { asCompletionObject } from "../conversation/turns.ts";
import { asText } from "../json.ts";
import { valueAt } from "../path.ts";
import type { Completion, Group } from "../schemas/group.ts";
import { cellOrNone } from "./cells.ts";
import type { GoodRow, Row } from "./row.ts";

/** Adjacent rows, with the group that the good ones among them make. */
export interface RowGroup {
  rows: Row[];
  group: Group | undefined;
}

/** Each row is its own group. */
export async function* rowsApart(rows: AsyncIterable<Row>): AsyncGenerator<RowGroup> {
  for await (const row of rows) yield { rows: [row], group: "group" in row ? row.group : undefined };
}

/** Adjacent rows of one completion each are one group when their prompt is the same. A bad row does not end it. */
export async function* rowsByPrompt(rows: AsyncIterable<Row>): AsyncGenerator<RowGroup> {
  let open: { key: string; rows: Row[] } | undefined;
  for await (const row of rows) {
    const key = "group" in row ? promptKeyOf(row) : open?.key;
    if (open && key !== open.key) {
      yield joined(open.rows);
      open = undefined;
    }
    if (key === undefined) yield joined([row]);
    else if (open) open.rows.push(row);
    else open = { key, rows: [row] };
  }
  if (open) yield joined(open.rows);
}

export function promptKeyOf({ group, isSingle }: GoodRow): string | undefined {
  // With an empty prompt each completion is a whole conversation, and nothing says that two belong together.
  return isSingle && group.prompt.length > 0 ? JSON.stringify([group.prompt, group.tools, group.reference]) : undefined;
}

/** A column of the file, or else a field of the group. As in CSV, 7 and "7" are one value, and an empty one is none. */
export function groupingValue(cells: unknown, group: Group | undefined, path: string): string | undefined {
  const value = cellOrNone(cells, path) ?? valueAt(group, path);
  if (value == null || value === "") return undefined;
  return asText(value);
}

function joined(rows: Row[]): RowGroup {
  const groups = rows.flatMap((row) => ("group" in row ? [row.group] : []));
  return { rows, group: groups[0] && joinedGroup(groups as [Group, ...Group[]]) };
}

/** Metadata in which the groups differ moves to their completions, so that no row is scored by another's. */
export function joinedGroup(groups: [Group, ...Group[]]): Group {
  const [first] = groups;
  const shared = Object.entries(first.metadata ?? {}).filter(([key, value]) => {
    const text = JSON.stringify(value);
    return groups.every(({ metadata }) => JSON.stringify(metadata?.[key]) === text);
  });
  const sharedKeys = new Set(shared.map(([key]) => key));
  const completions = groups.flatMap(({ completions, metadata }) => {
    const own = Object.entries(metadata ?? {}).filter(([key]) => !sharedKeys.has(key));
    return own.length === 0 ? completions : completions.map((each) => withDefaults(each, Object.fromEntries(own)));
  });
  return { ...first, completions, ...(first.metadata && { metadata: Object.fromEntries(shared) }) };
}

function withDefaults(completion: Completion, metadata: Record<string, unknown>): Completion {
  const fields = asCompletionObject(completion);
  return { ...fields, metadata: { ...metadata, ...fields.metadata } };
}
