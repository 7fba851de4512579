import { formatCount } from "../../limits.ts";
import type { Statistic } from "../bootstrap.ts";
import type { Item } from "../cases.ts";
import { bestOfK, ksUpTo, passAtK, worthsByRank } from "../choices.ts";
import { MAX_VOTERS, majorityVote } from "../majority.ts";
import { meanOf } from "../statistics.ts";
import { bySubset, countOutcomes, isLabelled, markOf, noLabels, type TaskDefinition, withoutLabel } from "../task.ts";

/** Sums of equal worth can differ by this. */
const ROUNDING = 1e-12;

/** A completion with no score is worth nothing, and ranks where it does the most harm. */
function poolOf(all: Item[]): { worths: number[]; right: number } {
  const items = all.filter(isLabelled);
  const candidates = items.map(({ score, label }) => ({
    score: score ?? (label ? -Infinity : Infinity),
    worth: Number(label && score !== null),
  }));
  return { worths: worthsByRank(candidates), right: items.filter(({ label }) => label).length };
}

function outcomeOf({ worths, right }: ReturnType<typeof poolOf>): "right" | "missed" | "unsolved" {
  if (right === 0) return "unsolved";
  return worths[0] === 1 ? "right" : "missed";
}

export const bestOfN: TaskDefinition<"best_of_n"> = {
  measure(cases, _options, context) {
    const { bootstrap, warn } = context;
    const groups = cases.flatMap(({ row, unit, subset, items }) =>
      items.some(isLabelled) ? [{ row, unit, subset, items, ...poolOf(items) }] : [],
    );
    if (groups.length === 0) throw noLabels("best_of_n");
    const n = groups.reduce((most, { worths }) => Math.max(most, worths.length), 0);
    const smaller = groups.filter(({ worths }) => worths.length < n).length;
    if (n === 1) warn('Every group has one completion, so there is nothing to choose. Join rows with "group_by".');
    if (smaller > 0)
      warn(
        `Groups with under ${n} labelled completions: ${formatCount(smaller)}. Each is taken whole once k passes its size.`,
      );

    const ks = ksUpTo(n);
    const hasAnswers = groups.some(({ items }) => items.some(({ answer }) => answer));
    if (hasAnswers && n > MAX_VOTERS)
      warn(`The majority vote is left out for groups of over ${formatCount(MAX_VOTERS)}.`);
    const vote = majorityVote(ks);
    const votes =
      hasAnswers && n <= MAX_VOTERS
        ? groups.map(({ unit, items }) => ({ unit, chances: vote(items.filter(isLabelled)) }))
        : [];

    const bestAt = (k: number, some = groups): Statistic => meanOf(bootstrap, some, ({ worths }) => bestOfK(worths, k));
    const passAt = (k: number, some = groups): Statistic =>
      meanOf(bootstrap, some, ({ worths, right }) => passAtK(worths.length, right, k));
    const curve = ks.map((k, place) => ({
      k,
      best_of_k: bootstrap.figure(bestAt(k)),
      majority: bootstrap.optional(meanOf(bootstrap, votes, ({ chances }) => chances[place] as number)),
      pass_at_k: bootstrap.figure(passAt(k)),
    }));
    const highest = Math.max(...curve.map(({ best_of_k }) => best_of_k.value));
    const peak_k = curve.find(({ best_of_k }) => best_of_k.value >= highest - ROUNDING)?.k ?? n;
    const drop = bootstrap.figure(
      meanOf(bootstrap, groups, ({ worths }) => bestOfK(worths, peak_k) - bestOfK(worths, n)),
    );
    const figuresOf = (some: typeof groups) => ({
      accuracy: bootstrap.figure(bestAt(n, some)),
      random: bootstrap.figure(passAt(1, some)),
      pass_at_n: bootstrap.figure(passAt(n, some)),
    });
    const figures = { n, ...figuresOf(groups), majority: curve.at(-1)?.majority ?? null };
    const subsets = bySubset(groups, context, figuresOf);
    bootstrap.resample();
    return {
      ...{ ...figures, curve, peak_k, drop, hurts_past_k: drop.low > ROUNDING ? peak_k : null },
      ...{ outcomes: countOutcomes(["right", "missed", "unsolved"], groups.map(outcomeOf)), subsets },
    };
  },

  unlabelled: withoutLabel,

  marks({ items }) {
    const outcome = outcomeOf(poolOf(items));
    return items.map((item) => markOf(item, isLabelled(item) ? outcome : "unlabelled"));
  },
};
