import { overJob, withinGroup } from "../advantages.ts";
import { failedResult, ResultError } from "../errors.ts";
import type { ShardResults, StoredResults } from "../file-protocol.ts";
import type { ResultLine } from "../schemas/batches.ts";
import type { Result } from "../schemas/score.ts";

/** A row's completions are `count` of those of one of its shard's groups, or it has a problem. */
export type PlacedRow = Pick<ResultLine, "row" | "id"> & { count: number } & (
    | { at: [group: number, offset: number] }
    | { problem: string }
  );

/** The rows that advantages are taken over. Where their prompts differ, a scorer gets them as several groups. */
export interface PlacedGroup {
  group: number;
  rows: PlacedRow[];
}

const NOT_SCORED = failedResult(
  new ResultError("not_scored", "The batch ended before it came to this row. Retry the batch to score it."),
);

/** Deals a shard's results out to its rows, in their order. Without a spread, GDPO's last step is left out. */
export function linesOfShard(
  placement: PlacedGroup[],
  scored: ShardResults | undefined,
  { advantage, spread }: Pick<StoredResults, "advantage" | "spread">,
): ResultLine[] {
  const lines = placement.flatMap(({ group, rows }) => {
    const own = rows.map((row) => lineOf(row, group, scored));
    if (!advantage) return own;
    const { results } = withinGroup({ id: null, results: own.flatMap((line) => line.results) }, advantage);
    const finished = spread ? results.map((result) => overJob(result, spread, advantage)) : results;
    let next = 0;
    for (const line of own) line.results = line.results.map(() => finished[next++] as Result);
    return own;
  });
  return lines.sort((a, b) => a.row - b.row);
}

function lineOf(placed: PlacedRow, group: number, scored: ShardResults | undefined): ResultLine {
  const { row, id, count } = placed;
  if ("problem" in placed) {
    const failed = failedResult(new ResultError("invalid_row", placed.problem));
    return { row, id, group: null, results: Array(count).fill(failed) };
  }
  if (!scored) return { row, id, group, results: Array(count).fill(NOT_SCORED) };
  const [index, offset] = placed.at;
  const results = scored[index]?.results.slice(offset, offset + count);
  if (results?.length !== count) throw new RangeError(`The stored results of row ${row} do not fit its completions.`);
  return { row, id, group, results, details: scored[index]?.details };
}
