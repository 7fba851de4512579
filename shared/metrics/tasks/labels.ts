import { sigmoid } from "../../arithmetic.ts";
import type { MetricsOf, Outcome } from "../../schemas/metrics.ts";
import { areProbabilities, binOf, cutsOf } from "../bins.ts";
import type { Bootstrap } from "../bootstrap.ts";
import { brierOf, fitCalibration, reliabilityOf } from "../calibration.ts";
import type { Item } from "../cases.ts";
import { aucOf } from "../ranks.ts";
import { meanOf, type Tail, tailOf } from "../statistics.ts";
import {
  bySubset,
  countOutcomes,
  hasVerdicts,
  isLabelled,
  isScored,
  itemsOf,
  markOf,
  noLabels,
  type PlacedItem,
  passes,
  type TaskDefinition,
  withoutLabel,
} from "../task.ts";

type Labelled = PlacedItem & { label: boolean };

const PROBABILITY_OF = { logit: sigmoid, probability: (score: number) => Math.min(Math.max(score, 0), 1) };

/** A completion with no score is taken to be judged wrongly. */
function isAccepted(item: Item, threshold: number | null): boolean {
  return item.score === null ? !item.label : passes(item, threshold);
}

function outcomeOf(item: Item, threshold: number | null): Outcome {
  if (item.label === null) return "unlabelled";
  if (isAccepted(item, threshold)) return item.label ? "true_accept" : "false_accept";
  return item.label ? "false_reject" : "true_reject";
}

function sweepOf(bootstrap: Bootstrap, items: Labelled[], thresholds: number[]): MetricsOf<"labels">["sweep"] {
  const tailWith = (side: boolean, unscored: number): Tail => {
    const values = items.flatMap(({ unit, score, label }) =>
      label === side ? { unit, value: score ?? unscored } : [],
    );
    return tailOf(bootstrap, values, thresholds);
  };
  const [right, wrong] = [tailWith(true, -Infinity), tailWith(false, Infinity)];
  return thresholds.map((threshold, at) => ({
    threshold,
    false_accepts: bootstrap.optional(() => wrong.from(at) / wrong.count()),
    false_rejects: bootstrap.optional(() => (right.count() - right.from(at)) / right.count()),
  }));
}

export const labels: TaskDefinition<"labels"> = {
  measure(cases, options, context) {
    const { bootstrap, warn } = context;
    const items = itemsOf(cases).filter(isLabelled);
    if (items.length === 0) throw noLabels("labels");
    const scored = items.filter(isScored);
    const scores = scored.map(({ score }) => score);
    const scale = options.scale ?? (areProbabilities(scores) ? "probability" : "logit");
    if (scale === "probability" && !areProbabilities(scores)) {
      warn('Some scores are not from 0 to 1, and were clipped for calibration. For logits, set "scale" to "logit".');
    }
    const threshold = options.threshold ?? (hasVerdicts(scored) ? null : { probability: 0.5, logit: 0 }[scale]);
    if (new Set(scores).size > 1 && new Set(scored.map((item) => passes(item, threshold))).size === 1) {
      warn('Every completion gets the same verdict, though the scores differ. Choose a "threshold" from the sweep.');
    }

    const figuresOf = (some: Labelled[]) => ({
      auc: bootstrap.optional(aucOf(bootstrap, some)),
      accuracy: bootstrap.figure(meanOf(bootstrap, some, (item) => isAccepted(item, threshold) === item.label)),
    });
    const errorsAmong = (side: boolean) => {
      const some = items.filter(({ label }) => label === side);
      return bootstrap.optional(meanOf(bootstrap, some, (item) => isAccepted(item, threshold) !== side));
    };
    const line = fitCalibration(scored);
    const outcomes = items.map((item) => outcomeOf(item, threshold));
    const metrics = {
      ...{ scale, threshold, ...figuresOf(items), false_accepts: errorsAmong(false), false_rejects: errorsAmong(true) },
      brier: bootstrap.figure(brierOf(bootstrap, items, PROBABILITY_OF[scale])),
      ...reliabilityOf(bootstrap, items, PROBABILITY_OF[scale]),
      outcomes: countOutcomes(["true_accept", "true_reject", "false_accept", "false_reject"], outcomes),
      sweep: sweepOf(bootstrap, items, cutsOf(scores, 40)),
      subsets: bySubset(items, context, figuresOf),
      calibration: line
        ? { ...line, ...reliabilityOf(bootstrap, items, (score) => sigmoid(line.slope * score + line.intercept)) }
        : null,
    };
    bootstrap.resample();
    return metrics;
  },

  unlabelled: withoutLabel,

  marks: ({ items }, { threshold, scale, reliability }) =>
    items.map((item) => {
      const probability = isScored(item) && isLabelled(item) ? PROBABILITY_OF[scale](item.score) : undefined;
      return markOf(item, outcomeOf(item, threshold), binOf(reliability, probability));
    }),
};
