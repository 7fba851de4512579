import { spansGroups, withAdvantages } from "../../shared/advantages.ts";
import { failedResult, messageOf, ResultError } from "../../shared/errors.ts";
import type { RowGroup } from "../../shared/rows/grouping.ts";
import type { BadRow, Row } from "../../shared/rows/row.ts";
import type { GroupResults, Result, ScoreRequest } from "../../shared/schemas/score.ts";
import type { ScorerInfo } from "../../shared/schemas/scorer.ts";
import { type Rewardline, RewardlineError } from "../client/index.ts";
import { shareOfRequest } from "../client/parts.ts";

export interface ScoredRow {
  row: Row;
  results: Result[];
}

export interface RowScoring {
  client: Rewardline;
  request: Pick<ScoreRequest, "scorer" | "advantage" | "params">;
  /** Every row is scored with these settings, or the work stops. */
  scorer: ScorerInfo;
  signal: AbortSignal;
  onProgress(rows: number, costMicros: number): void;
  /** A request has failed, so no further slice is sent. The rows that were paid for still follow. */
  onFailure(error: RewardlineError): void;
}

interface ScoredGroup {
  rows: Row[];
  results: Result[];
}

/** Slices grow until one takes about this long, so that a fast model is kept busy and a slow one shows progress. */
const SLICE_MS = 2000;
const FIRST_SLICE_COMPLETIONS = 8;
const MAX_SLICE_COMPLETIONS = 2048;
const MAX_SLICE_SHARE = 1 / 8;

/** Scores rows as they are read, and gives them back in order. Only two slices are in memory at once. */
export async function* scoreRows(rowGroups: AsyncIterable<RowGroup>, scoring: RowScoring): AsyncGenerator<ScoredRow> {
  const { advantage } = scoring.request;
  const scored = scoreSlices(rowGroups, scoring);
  if (!spansGroups(advantage)) {
    for await (const { rows, results } of scored) yield* dealt(rows, results, !!advantage);
    return;
  }
  const all = [];
  for await (const each of scored) all.push({ ...each, id: null });
  for (const [index, { results }] of withAdvantages(all, advantage).entries()) {
    yield* dealt(all[index]?.rows ?? [], results, true);
  }
}

async function* scoreSlices(
  rowGroups: AsyncIterable<RowGroup>,
  { client, request, scorer, signal, onProgress, onFailure }: RowScoring,
): AsyncGenerator<ScoredGroup> {
  let sliceCompletions = FIRST_SLICE_COMPLETIONS;
  let hasFailed = false;
  async function score(slice: RowGroup[]): Promise<ScoredGroup[]> {
    const startedAt = Date.now();
    const groups = slice.flatMap(({ group }) => group ?? []);
    const answer = await client
      .score({ ...request, groups, expect_fingerprint: scorer.fingerprint }, { signal })
      .catch((error: unknown) => {
        if (!(error instanceof RewardlineError)) throw error;
        hasFailed = true;
        onFailure(error);
        return error.partial;
      });
    if (!answer) return [];
    const scale = Date.now() - startedAt < SLICE_MS ? 2 : 3 / 4;
    sliceCompletions = Math.min(Math.max(FIRST_SLICE_COMPLETIONS, sliceCompletions * scale), MAX_SLICE_COMPLETIONS);
    onProgress(
      slice.reduce((sum, { rows }) => sum + rows.length, 0),
      answer.usage.cost_micros,
    );
    const answers: Iterator<GroupResults | null, undefined> = answer.groups.values();
    return slice.flatMap(({ rows, group }) => {
      const results = group ? answers.next().value?.results : [];
      return results ? [{ rows, results }] : [];
    });
  }

  let running: ReturnType<typeof score> | undefined;
  let slice: RowGroup[] = [];
  let filled = { completions: 0, share: 0 };
  for await (const rowGroup of rowGroups) {
    if (hasFailed) break;
    const { sendable, share } = measured(rowGroup);
    slice.push(sendable);
    filled.completions += sendable.group?.completions.length ?? 1;
    filled.share += share;
    if (filled.completions < sliceCompletions && filled.share < MAX_SLICE_SHARE) continue;
    const next = score(slice);
    // It is awaited on the next round, and must not count as unhandled until then.
    next.catch(() => {});
    if (running) yield* await running;
    running = next;
    slice = [];
    filled = { completions: 0, share: 0 };
    // Reading on could wait for ever on an idle pipe.
    if (hasFailed) break;
  }
  const last = slice.length > 0 && !hasFailed ? score(slice) : undefined;
  for (const done of await Promise.all([running, last])) yield* done ?? [];
}

/** A group that is past a request's limits fails alone, as bad rows. */
function measured({ rows, group }: RowGroup): { sendable: RowGroup; share: number } {
  try {
    return { sendable: { rows, group }, share: group ? shareOfRequest(group) : 0 };
  } catch (error) {
    const refused = rows.map((row): BadRow => {
      if ("problem" in row) return row;
      const { index, place, id } = row;
      return { index, place, id, problem: messageOf(error), completions: row.group.completions.length };
    });
    return { sendable: { rows: refused, group: undefined }, share: 0 };
  }
}

/** Hands a group's results out to the rows that it was made of. */
function* dealt(rows: Row[], results: Result[], hasAdvantage: boolean): Generator<ScoredRow> {
  let next = 0;
  for (const row of rows) {
    if ("group" in row) {
      const end = next + row.group.completions.length;
      yield { row, results: results.slice(next, end) };
      next = end;
    } else {
      const failed = failedResult(new ResultError("invalid_row", `${row.place}: ${row.problem}`));
      yield { row, results: Array(row.completions).fill(hasAdvantage ? { ...failed, advantage: 0 } : failed) };
    }
  }
}
