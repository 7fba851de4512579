// Simulated prompts whose scores are standard Gaussian, and whose chance of passing is known.

import { historyOf, isSolvable, type Recorded } from "../../cli/replay/trials.ts";
import type { Costs } from "../../shared/schemas/search-policies.ts";
import type { PromptHistory } from "../../shared/search/curve.ts";
import { type Rules, Run } from "../../shared/search/run.ts";

export interface Instance {
  name: string;
  chance(score: number): number;
}

const logistic = (slope: number) => (score: number, shift: number) => 1 / (1 + Math.exp(slope * (shift - score)));
const SHAPES: Record<string, (score: number, shift: number) => number> = {
  flat: (_, shift) => 1 / (1 + Math.exp(shift)),
  "slope 0.75": logistic(0.75),
  "slope 2": logistic(2),
  "slope 4": logistic(4),
  "step to 1": (score, shift) => (score > shift ? 1 : 0),
  "step to 0.6": (score, shift) => (score > shift ? 0.6 : 0),
};
const PASS_RATES = [0.5, 0.1, 0.02, 0.005];

const WIDTH = 0.002;
/** Scores from the top down, each with its probability. */
const GRID = Array.from({ length: 12 / WIDTH }, (_, place) => {
  const score = 6 - (place + 0.5) * WIDTH;
  return { score, mass: (WIDTH * Math.exp(-(score ** 2) / 2)) / Math.sqrt(2 * Math.PI) };
});

function shiftFor(shape: (score: number, shift: number) => number, passRate: number): number {
  let [low, high] = [-10, 10];
  while (high - low > 1e-4) {
    const shift = (low + high) / 2;
    if (GRID.reduce((rate, { score, mass }) => rate + mass * shape(score, shift), 0) > passRate) low = shift;
    else high = shift;
  }
  return low;
}

export const INSTANCES: Instance[] = Object.entries(SHAPES).flatMap(([name, shape]) =>
  PASS_RATES.map((passRate) => {
    const shift = shiftFor(shape, passRate);
    return { name: `${name} at ${passRate}`, chance: (score: number) => shape(score, shift) };
  }),
);

/** J, by trying every threshold. It shares no code with the policies. */
export function optimumOf({ chance }: Instance, { draw, verify }: Costs): number {
  let [share, success, least] = [0, 0, Infinity];
  for (const { score, mass } of GRID) {
    share += mass;
    success += mass * chance(score);
    least = Math.min(least, (draw + share * verify) / success);
  }
  return least;
}

export function gaussian(random: () => number): number {
  return Math.sqrt(-2 * Math.log(1 - random())) * Math.cos(2 * Math.PI * random());
}

export function poolOf({ chance }: Instance, size: number, random: () => number, mean = 0): Recorded[] {
  return Array.from({ length: size }, () => {
    const score = mean + gaussian(random);
    return { score, passed: random() < chance(score) };
  });
}

const POOL = 512;

/** An even mix of the instances, as pools that hold a pass. */
export function mixOf(poolsOfInstance: number, random: () => number): Recorded[][] {
  return INSTANCES.flatMap((instance) => {
    const pools: Recorded[][] = [];
    while (pools.length < poolsOfInstance) pools.push(...[poolOf(instance, POOL, random)].filter(isSolvable));
    return pools;
  });
}

/** What earlier searches by the default policy leave behind. */
export function historiesOf(instance: Instance, costs: Costs, count: number, random: () => number): PromptHistory[] {
  return Array.from({ length: count }, () => historyOf(poolOf(instance, 2 * POOL, random), costs));
}

const NEGLIGIBLE = 1e-4;
const LEAST_RUNS = 40;

/**
 * The mean cost of a search with no budget, to a relative standard error. Each run fails every candidate and weighs
 * each move by the chance that nothing had passed before it, which is the same mean with far less noise.
 */
export function meanCost(
  { chance }: Instance,
  rules: Pick<Rules, "policy" | "costs"> & { parallel?: number; paid?: Costs },
  error: number,
  random: () => number,
): number {
  const { policy, costs, parallel = 1, paid = costs } = rules;
  let [runs, sum, squares] = [0, 0, 0];
  while (runs < LEAST_RUNS || squares / sum ** 2 - 1 / runs > error ** 2) {
    const run = new Run({ policy, costs, parallel, budget: {}, supply: Infinity, passes: 1, choose: "reward" });
    const scores: number[] = [];
    let [cost, unsolved] = [0, 1];
    for (let move = run.next(); move.type !== "end" && unsolved > NEGLIGIBLE; move = run.next()) {
      if (move.type === "draw") {
        cost += unsolved * move.count * paid.draw;
        for (let left = move.count; left > 0; left--) scores.push(gaussian(random));
        run.addDraws(scores.slice(run.drawn).map((score) => ({ score })));
      } else {
        cost += unsolved * move.indexes.length * paid.verify;
        for (const index of move.indexes) unsolved *= 1 - chance(scores[index] as number);
        run.addVerdicts(move.indexes.map((index) => ({ index, passed: false })));
      }
    }
    [runs, sum, squares] = [runs + 1, sum + cost, squares + cost ** 2];
  }
  return sum / runs;
}
