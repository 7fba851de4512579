import { mean } from "../../shared/arithmetic.ts";
import { failedResult, ResultError } from "../../shared/errors.ts";
import type { Group } from "../../shared/schemas/group.ts";
import type { Result } from "../../shared/schemas/score.ts";
import { ask, CUT_OFF, candidatesOf } from "./ask.ts";
import type { Finish, Jobs, Later } from "./jobs.ts";
import type { Candidate } from "./material.ts";
import type { JudgeOptions } from "./options.ts";
import { settingOf, TASKS } from "./prompts.ts";
import { wordChoices } from "./verdicts.ts";

const WINNER = wordChoices({ A: 1, B: 0, tie: 0.5 });

/** From one completion's side: the share of the verdicts, in both orders, that it won. */
interface Match {
  opponent: number;
  share: number | ResultError;
}

/** Every pair, or in a larger group each with its nearest on both sides in a ring, so that all meet equally many. */
export function pairsOf<Item>(items: Item[], maxOpponents: number): [Item, Item][] {
  if (items.length - 1 <= maxOpponents) {
    return items.flatMap((item, index) => items.slice(index + 1).map((other): [Item, Item] => [item, other]));
  }
  const distances = Array.from({ length: Math.floor(maxOpponents / 2) }, (_, index) => index + 1);
  return distances.flatMap((distance) =>
    items.map((item, index): [Item, Item] => [item, items[(index + distance) % items.length] as Item]),
  );
}

export function judgePairs(group: Group, options: JudgeOptions<"pairwise">, jobs: Jobs): Finish {
  const setting = settingOf(group, group.reference);
  const task = TASKS.pairwise(options.criteria);
  const candidates = candidatesOf(group, options);

  // A call counts towards the completion that it shows first.
  const calls = candidates.map(() => 0);
  function compare(a: Candidate, b: Candidate, rows: readonly number[]): Later<number> {
    if (a.isCutOff || b.isCutOff) return () => (1 + Number(b.isCutOff) - Number(a.isCutOff)) / 2;
    if (a.tag === b.tag) return () => 0.5;
    const forward = ask({ setting, candidates: [a, b], task, choices: WINNER }, options, jobs);
    const backward = ask({ setting, candidates: [b, a], task, choices: WINNER }, options, jobs);
    return () => {
      const [first, second] = [forward(), backward()];
      if (first instanceof ResultError) return first;
      if (second instanceof ResultError) return second;
      for (const [side, row] of rows.entries()) calls[row] = (calls[row] ?? 0) + (side ? second : first).calls;
      return (first.value + 1 - second.value) / 2;
    };
  }
  const entrants = candidates.flatMap((candidate, row) =>
    candidate instanceof ResultError ? [] : [{ candidate, row }],
  );
  const pairs = pairsOf(entrants, options.max_opponents).map(([a, b]) => ({
    rows: [a.row, b.row] as const,
    outcome: compare(a.candidate, b.candidate, [a.row, b.row]),
  }));

  return () => {
    const matches = candidates.map((): Match[] => []);
    for (const { rows, outcome } of pairs) {
      const share = outcome();
      matches[rows[0]]?.push({ opponent: rows[1], share });
      matches[rows[1]]?.push({ opponent: rows[0], share: share instanceof ResultError ? share : 1 - share });
    }
    // One that could be compared with none, as when it is too long for the judge, fails alone.
    const isOut = matches.map((own) => own.every(({ share }) => share instanceof ResultError));
    const results = candidates.map((candidate, row) => {
      if (candidate instanceof ResultError) return failedResult(candidate);
      return resultOf(candidate, matches[row]?.filter(({ opponent }) => isOut[row] || !isOut[opponent]) ?? []);
    });
    return { results, calls };
  };
}

function resultOf({ isCutOff }: Candidate, matches: Match[]): Result {
  const shares = matches.map(({ share }) => share);
  const failure = shares.find((share) => share instanceof ResultError);
  if (failure) return failedResult(failure);
  if (matches.length === 0) {
    return failedResult(new ResultError("invalid_completion", "Its group has no other completion to compare it with."));
  }
  const details = {
    opponents: matches.map(({ opponent }) => opponent),
    shares,
    reason: isCutOff ? CUT_OFF : undefined,
  };
  return { score: isCutOff ? 0 : mean(shares as number[]), error: null, details };
}
