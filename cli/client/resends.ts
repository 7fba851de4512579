import { isTransient } from "../../shared/errors.ts";
import type { Group } from "../../shared/schemas/group.ts";
import type { GroupResults, Result } from "../../shared/schemas/score.ts";
import type { ScorerInfo } from "../../shared/schemas/scorer.ts";

/** The completions of a group to send once more. One that has a score goes too only if the group counts as a whole. */
export function rowsToResend({ results, details }: GroupResults, scorer: ScorerInfo): number[] {
  const rows = [...results.keys()];
  const unlucky = rows.filter((row) => isTransient(results[row]?.error));
  // A switch's case is the same for any part of a group.
  const isWhole = scorer.needs_whole_groups || Object.keys(details ?? {}).some((name) => name !== "case");
  return unlucky.length > 0 && isWhole ? rows : unlucky;
}

export function narrowed(group: Group, rows: number[]): Group {
  return { ...group, completions: rows.map((row) => group.completions[row] as Group["completions"][number]) };
}

/** Puts the results of the resent `rows` in their places. Its advantages are then out of date. */
export function merged(first: GroupResults, again: GroupResults, rows: number[]): GroupResults {
  const results = [...first.results];
  for (const [place, row] of rows.entries()) results[row] = again.results[place] as Result;
  // A whole group's second try can go worse, and its first is paid for.
  return countNulls(results) > countNulls(first.results) ? first : { ...again, results };
}

function countNulls(results: Result[]): number {
  return results.filter(({ score }) => score === null).length;
}
