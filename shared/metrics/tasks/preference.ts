import { RequestError } from "../../errors.ts";
import { binOf, histogram } from "../bins.ts";
import type { Case } from "../cases.ts";
import { benchmarkOf, type Contest, tiesIdOf } from "../reward-bench.ts";
import { meanOf } from "../statistics.ts";
import { bySubset, countOutcomes, isScored, markOf, type TaskDefinition } from "../task.ts";

/** A row that could not be read has neither labels nor scores, and is unscored. */
function isContest({ items }: Case): boolean {
  if (items.every(({ label, score }) => label === null && score === null)) return true;
  return [true, false].every((side) => items.some(({ label }) => label === side));
}

function resultOf({ items }: Case): Pick<Contest, "gap" | "spread" | "credit"> {
  if (!items.every(isScored)) return { gap: Number.NaN, spread: Number.NaN, credit: Number.NaN };
  const scoresOf = (side: boolean): number[] => items.flatMap(({ label, score }) => (label === side ? score : []));
  const [chosen, rejected] = [scoresOf(true), scoresOf(false)];
  const highest = Math.max(...chosen, ...rejected);
  const atTop = (scores: number[]): number => scores.filter((score) => score === highest).length;
  return {
    gap: Math.min(...chosen) - Math.max(...rejected),
    spread: Math.max(...chosen) - Math.min(...chosen),
    credit: atTop(chosen) / (atTop(chosen) + atTop(rejected)),
  };
}

function outcomeOf(gap: number): "right" | "wrong" | "tie" | "unscored" {
  if (Number.isNaN(gap)) return "unscored";
  if (gap === 0) return "tie";
  return gap > 0 ? "right" : "wrong";
}

export const preference: TaskDefinition<"preference"> = {
  measure(cases, _options, context) {
    const { bootstrap } = context;
    const contests = cases.filter(isContest).map((each) => {
      const { row, id, unit, subset, items } = each;
      return { row, id, unit, subset, completions: items.length, ...resultOf(each) };
    });
    if (contests.length === 0) {
      throw new RequestError("invalid_request", 'The task preference needs rows with "chosen" and "rejected".');
    }
    const figuresOf = (rows: Contest[]) => ({
      accuracy: bootstrap.figure(meanOf(bootstrap, rows, ({ gap }) => gap > 0)),
      ties: bootstrap.figure(meanOf(bootstrap, rows, ({ gap }) => gap === 0)),
    });
    const gaps = contests.map(({ gap }) => gap);
    const metrics = {
      ...figuresOf(contests),
      outcomes: countOutcomes(["right", "wrong", "tie", "unscored"], gaps.map(outcomeOf)),
      subsets: bySubset(contests, context, (rows) => ({
        ...figuresOf(rows),
        coverage: bootstrap.figure(meanOf(bootstrap, rows, ({ gap }) => !Number.isNaN(gap))),
      })),
      ...benchmarkOf(contests, bootstrap),
      margins: histogram(gaps.filter(Number.isFinite)),
    };
    bootstrap.resample();
    return metrics;
  },

  unlabelled: (each) => (isContest(each) ? [] : each.items),

  marks(each, { margins }) {
    if (!isContest(each)) return each.items.map((item) => markOf(item, "unlabelled"));
    const { gap } = resultOf(each);
    return each.items.map((item) =>
      markOf(item, outcomeOf(gap), Number.isFinite(gap) ? binOf(margins, gap) : undefined),
    );
  },

  unitKey: (each) => tiesIdOf(each)?.pair,
};
