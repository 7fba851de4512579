import { sigmoid } from "../arithmetic.ts";
import type { Costs, Curve } from "../schemas/search-policies.ts";

export interface Optimum {
  /** The expected cost of a pass, J. A candidate is worth verifying when its chance is at least verify / J. */
  cost: number;
  /** The share of candidates that are worth it. */
  share: number;
}

const STEPS_OF_SPREAD = 32;
const REACH_SPREADS = 5;

/** A standard Gaussian in thin slices, from the top down. */
const SLICES = Array.from({ length: 2 * REACH_SPREADS * STEPS_OF_SPREAD }, (_, slice) => {
  const z = REACH_SPREADS - (slice + 0.5) / STEPS_OF_SPREAD;
  return { z, mass: Math.exp((-z * z) / 2) / Math.sqrt(2 * Math.PI) / STEPS_OF_SPREAD };
});

export function chanceOf({ intercept, slope }: Curve, score: number): number {
  return sigmoid(intercept + slope * score);
}

/** The cheapest threshold for a prompt whose scores are Gaussian about `mean`. */
export function solveOptimum(curve: Curve, mean: number, costs: Costs): Optimum {
  let [cost, share, success] = [Infinity, 0, 0];
  for (const { z, mass } of SLICES) {
    const chance = chanceOf(curve, mean + z * curve.spread);
    // The chance only falls from here, so no later slice would pay either.
    if (!(chance * cost >= costs.verify)) break;
    share += mass;
    success += mass * chance;
    cost = (costs.draw + share * costs.verify) / success;
  }
  return { cost, share };
}
