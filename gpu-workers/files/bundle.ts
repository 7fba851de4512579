import type { PlacedGroup, PlacedRow } from "../../shared/batches/placement.ts";
import type { Grouping } from "../../shared/file-protocol.ts";
import type { GoodRow, Row } from "../../shared/rows/row.ts";
import type { Group } from "../../shared/schemas/group.ts";
import { problemOf } from "./stored-rows.ts";

/** A row, measured before it joins a bundle. */
export interface Joining {
  row: GoodRow;
  /** Equal for rows that a scorer can be given as one group. */
  context: string;
  completionBytes: number;
}

export function joining(row: GoodRow, { reads_metadata, is_scored_whole }: Grouping): Joining {
  const { prompt, tools, reference, metadata, completions } = row.group;
  const context = JSON.stringify([prompt, tools, reference, reads_metadata && !is_scored_whole ? metadata : null]);
  return { row, context, completionBytes: Buffer.byteLength(JSON.stringify(completions)) };
}

/** Rows of one group that go into one shard together, and the groups that a scorer is given for them. */
export class Bundle {
  readonly group: number;
  completions = 0;
  bytes = 0;
  readonly #rows: { placed: PlacedRow; place: string }[] = [];
  readonly #groups = new Map<string, { index: number; group: Group }>();

  constructor(group: number) {
    this.group = group;
  }

  get rowCount(): number {
    return this.#rows.length;
  }

  get groups(): Group[] {
    return [...this.#groups.values()].map(({ group }) => group);
  }

  bytesToAdd({ row, context, completionBytes }: Joining): number {
    return this.#groups.has(context) ? completionBytes : Buffer.byteLength(JSON.stringify(row.group));
  }

  add({ row, context }: Joining, bytes: number): void {
    const own = this.#groups.get(context) ?? { index: this.#groups.size, group: { ...row.group, completions: [] } };
    this.#groups.set(context, own);
    const count = row.group.completions.length;
    const at: [number, number] = [own.index, own.group.completions.length];
    this.#rows.push({ placed: { row: row.index, id: row.id, count, at }, place: row.place });
    for (const completion of row.group.completions) own.group.completions.push(completion);
    this.completions += count;
    this.bytes += bytes;
  }

  addBad(row: Row, problem: string): void {
    const count = "group" in row ? row.group.completions.length : row.completions;
    const placed = { row: row.index, id: row.id, count, problem: problemOf(row, problem) };
    this.#rows.push({ placed, place: row.place });
  }

  /** Makes every row a bad one. */
  fail(problem: string): void {
    for (const each of this.#rows) {
      const { row, id, count } = each.placed;
      if ("at" in each.placed) each.placed = { row, id, count, problem: problemOf(each, problem) };
    }
    this.#groups.clear();
    [this.completions, this.bytes] = [0, 0];
  }

  /** `before` is the number of groups that its shard already has. */
  placement(before: number): PlacedGroup {
    const rows = this.#rows.map(({ placed }): PlacedRow => {
      return "at" in placed ? { ...placed, at: [before + placed.at[0], placed.at[1]] } : placed;
    });
    return { group: this.group, rows };
  }
}
