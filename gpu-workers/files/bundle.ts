import type { PlacedGroup, PlacedRow } from "../../shared/batches/placement.ts";
import type { Grouping } from "../../shared/file-protocol.ts";
import { LIMITS } from "../../shared/limits.ts";
import { joinedGroup } from "../../shared/rows/grouping.ts";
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

export function joining(given: GoodRow, { reads_metadata, is_scored_whole }: Grouping): Joining {
  const row = reads_metadata ? given : { ...given, group: { ...given.group, metadata: undefined } };
  const { prompt, tools, reference, metadata, completions } = row.group;
  const context = JSON.stringify([prompt, tools, reference, is_scored_whole ? null : metadata]);
  const metadataBytes = is_scored_whole && metadata ? completions.length * bytesOf(metadata) : 0;
  return { row, context, completionBytes: bytesOf(completions) + metadataBytes };
}

const bytesOf = (value: unknown): number => Buffer.byteLength(JSON.stringify(value));

/** Rows of one group that go into one shard together, and the groups that a scorer is given for them. */
export class Bundle {
  readonly group: number;
  completions = 0;
  bytes = 0;
  readonly #rows: { placed: PlacedRow; place: string }[] = [];
  readonly #groups = new Map<string, { index: number; completions: number; parts: Group[] }>();

  constructor(group: number) {
    this.group = group;
  }

  get rowCount(): number {
    return this.#rows.length;
  }

  /** With those of bad rows, which take room among the results. */
  get resultCount(): number {
    return this.#rows.reduce((sum, { placed }) => sum + placed.count, 0);
  }

  get groupCount(): number {
    return this.#groups.size;
  }

  get groups(): Group[] {
    return [...this.#groups.values()].map(({ parts }) => joinedGroup(parts as [Group, ...Group[]]));
  }

  bytesToAdd({ row, context, completionBytes }: Joining): number {
    return completionBytes + (this.#groups.has(context) ? 0 : bytesOf({ ...row.group, completions: [] }));
  }

  add({ row, context }: Joining, bytes: number): void {
    const own = this.#groups.get(context) ?? { index: this.#groups.size, completions: 0, parts: [] };
    this.#groups.set(context, own);
    const count = row.group.completions.length;
    this.#rows.push({
      placed: { row: row.index, id: row.id, count, at: [own.index, own.completions] },
      place: row.place,
    });
    // Each row has its own copy of the prompt, which is let go.
    own.parts.push({
      ...(own.parts[0] ?? row.group),
      completions: row.group.completions,
      metadata: row.group.metadata,
    });
    own.completions += count;
    this.completions += count;
    this.bytes += bytes;
  }

  addBad(row: Row, problem: string): void {
    // Each of its results repeats the problem.
    const count = Math.min("group" in row ? row.group.completions.length : row.completions, LIMITS.requestCompletions);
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
