import { sigmoid, sum } from "../arithmetic.ts";
import { groupedBy } from "../grouped-by.ts";
import type { MetricsOf } from "../schemas/metrics.ts";
import type { Recipe, Scorer } from "../schemas/scorer.ts";
import { binOf } from "./bins.ts";
import type { Bootstrap, Placed } from "./bootstrap.ts";
import { countOf, meanOf, ratioOf, totalOf } from "./statistics.ts";

export interface Line {
  slope: number;
  intercept: number;
}

const BINS = Array.from({ length: 10 }, (_, bin) => ({ from: bin / 10, to: (bin + 1) / 10 }));

/** A completion with no score adds the greatest error that there is, 1. */
export function reliabilityOf(
  bootstrap: Bootstrap,
  items: (Placed & { score: number | null; label: boolean })[],
  probabilityOf: (score: number) => number,
): Pick<MetricsOf<"labels">, "ece" | "reliability"> {
  const binned = groupedBy(items, ({ score }) => binOf(BINS, score === null ? null : probabilityOf(score)));
  const bins = BINS.map((range, bin) => {
    const members = binned.get(bin) ?? [];
    const probabilities = totalOf(bootstrap, members, ({ score }) => probabilityOf(score as number));
    const passes = totalOf(bootstrap, members, ({ label }) => label);
    return { range, probabilities, passes, count: countOf(bootstrap, members) };
  });
  const unscored = totalOf(bootstrap, items, ({ score }) => score === null);
  const error = (): number =>
    sum(bins.map(({ probabilities, passes }) => Math.abs(probabilities() - passes()))) + unscored();
  return {
    ece: bootstrap.figure(ratioOf(error, countOf(bootstrap, items))),
    reliability: bins.map(({ range, probabilities, passes, count }) => ({
      ...range,
      count: count(),
      probability: count() > 0 ? probabilities() / count() : null,
      pass_rate: bootstrap.optional(ratioOf(passes, count)),
    })),
  };
}

export function brierOf(...[bootstrap, items, probabilityOf]: Parameters<typeof reliabilityOf>): () => number {
  return meanOf(bootstrap, items, ({ score, label }) =>
    score === null ? 1 : (probabilityOf(score) - Number(label)) ** 2,
  );
}

/** Platt's scaling. His targets lie a little inside 0 and 1, so the fit is finite even where scores part the labels. */
export function fitCalibration(items: { score: number; label: boolean }[]): Line | undefined {
  const right = items.filter(({ label }) => label).length;
  const wrong = items.length - right;
  if (right === 0 || wrong === 0 || items.every(({ score }) => score === items[0]?.score)) return undefined;
  const centre = sum(items.map(({ score }) => score)) / items.length;
  const scale = Math.sqrt(sum(items.map(({ score }) => (score - centre) ** 2)) / items.length);
  const points = items.map(({ score, label }) => ({
    x: (score - centre) / scale,
    target: label ? (right + 1) / (right + 2) : 1 / (wrong + 2),
  }));
  let line = { slope: 0, intercept: Math.log((right + 1) / (wrong + 1)) };
  for (let round = 0; round < 100; round++) {
    const step = newtonStep(points, line);
    const moved = (share: number): Line => ({
      slope: line.slope - share * step.slope,
      intercept: line.intercept - share * step.intercept,
    });
    // Near the minimum a step's gain is smaller than the rounding of the loss.
    const allowed = lossOf(points, line) * (1 + 1e-10);
    let share = 1;
    while (lossOf(points, moved(share)) > allowed) share /= 2;
    line = moved(share);
    if (!(Math.hypot(step.slope, step.intercept) > 1e-11 * (1 + Math.abs(line.slope)))) break;
  }
  const fit = { slope: line.slope / scale, intercept: line.intercept - (line.slope * centre) / scale };
  return Number.isFinite(fit.slope + fit.intercept) ? fit : undefined;
}

type Points = { x: number; target: number }[];

function lossOf(points: Points, { slope, intercept }: Line): number {
  return points.reduce((total, { x, target }) => {
    const logit = slope * x + intercept;
    return total + Math.max(logit, 0) + Math.log1p(Math.exp(-Math.abs(logit))) - target * logit;
  }, 0);
}

function newtonStep(points: Points, { slope, intercept }: Line): Line {
  let [bySlope, byIntercept, xx, x1, ones] = [0, 0, 0, 0, 0];
  for (const { x, target } of points) {
    const probability = sigmoid(slope * x + intercept);
    const curvature = probability * (1 - probability);
    bySlope += (probability - target) * x;
    byIntercept += probability - target;
    xx += curvature * x * x;
    x1 += curvature * x;
    ones += curvature;
  }
  // Where all the curvature is at one score, the determinant would be rounding alone, and of either sign.
  [xx, ones] = [xx * (1 + 1e-9), ones * (1 + 1e-9)];
  const determinant = xx * ones - x1 * x1;
  return {
    slope: (ones * bySlope - x1 * byIntercept) / determinant,
    intercept: (xx * byIntercept - x1 * bySlope) / determinant,
  };
}

/** A scorer whose score is the fitted chance that a completion is right. */
export function calibratedScorer(scorer: Scorer, { slope, intercept }: Line): Recipe {
  return { type: "recipe", components: { raw: scorer }, formula: `sigmoid(${slope} * raw + ${intercept})` };
}
