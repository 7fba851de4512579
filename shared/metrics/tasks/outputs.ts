import { binOf, cutsOf, histogram, rising } from "../bins.ts";
import { ksUpTo, passAtK } from "../choices.ts";
import { meanOf, tailOf } from "../statistics.ts";
import {
  bySubset,
  hasVerdicts,
  isScored,
  itemsOf,
  markOf,
  type PlacedItem,
  passes,
  type TaskDefinition,
} from "../task.ts";

export const outputs: TaskDefinition<"outputs"> = {
  measure(cases, options, context) {
    const { bootstrap } = context;
    const items = itemsOf(cases);
    const scored = items.filter(isScored);
    const scores = scored.map(({ score }) => score);
    const floor = scores.reduce((least, score) => Math.min(least, score), scores.length > 0 ? 0 : Number.NaN);
    const threshold = options.threshold ?? null;
    const canPass = threshold !== null || hasVerdicts(scored);
    const figuresOf = (some: PlacedItem[]) => ({
      mean_reward: bootstrap.optional(meanOf(bootstrap, some, ({ score }) => score ?? floor)),
      pass_rate: canPass ? bootstrap.figure(meanOf(bootstrap, some, (item) => passes(item, threshold))) : null,
    });

    const groups = cases.map(({ unit, items: own }) => {
      return { unit, size: own.length, right: own.filter((item) => passes(item, threshold)).length };
    });
    const ks = canPass ? ksUpTo(groups.reduce((most, { size }) => Math.max(most, size), 0)) : [];
    const thresholds = rising(options.thresholds ?? cutsOf(scores, 10));
    const values = items.map(({ unit, score }) => ({ unit, value: score ?? -Infinity }));
    const tail = tailOf(bootstrap, values, thresholds);
    const metrics = {
      ...figuresOf(items),
      scored_mean: bootstrap.optional(meanOf(bootstrap, scored, ({ score }) => score)),
      threshold,
      pass_at_k: ks.map((k) => ({
        k,
        rate: bootstrap.figure(meanOf(bootstrap, groups, ({ size, right }) => passAtK(size, right, k))),
      })),
      pass_rates: thresholds.map((each, at) => ({
        threshold: each,
        rate: bootstrap.figure(() => tail.from(at) / tail.count()),
      })),
      subsets: bySubset(items, context, figuresOf),
      scores: histogram(scores),
    };
    bootstrap.resample();
    return metrics;
  },

  unlabelled: () => [],

  marks: ({ items }, { threshold, pass_rate, scores }) =>
    items.map((item) => {
      const outcome = passes(item, threshold) ? "passed" : "failed";
      return markOf(item, pass_rate ? outcome : undefined, binOf(scores, item.score));
    }),
};
