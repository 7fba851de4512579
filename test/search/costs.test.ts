import { describe, expect, test } from "vitest";
import {
  historiesOf,
  INSTANCES,
  type Instance,
  meanCost,
  mixOf,
  optimumOf,
  poolOf,
} from "../../bench/search/instances.ts";
import { median } from "../../bench/table.ts";
import { bestPairs } from "../../cli/replay/fixed-pairs.ts";
import { seededRandom } from "../../cli/replay/random.ts";
import { play, runFor, type Trial } from "../../cli/replay/trials.ts";
import { fitCurve } from "../../shared/search/curve.ts";
import { solveOptimum } from "../../shared/search/optimum.ts";
import { DEFAULT_POLICY } from "../../shared/search/run.ts";

const TEN = { draw: 1, verify: 10 };
const instanceNamed = (wanted: string) => INSTANCES.find(({ name }) => name === wanted) as Instance;

function playedCost(trials: Trial[]) {
  const costs = trials.map((trial) => {
    const run = runFor(trial, { policy: DEFAULT_POLICY, costs: TEN, budget: {} });
    play(run, trial);
    return run.cost;
  });
  return costs.reduce((sum, cost) => sum + cost) / costs.length;
}

describe("the yardsticks", () => {
  // From scipy: quad for the pass rate and for s(q), brentq for the shift, minimize_scalar for the threshold.
  test.each([
    [0.75, 0.1, 3.21503, [19.191, 71.501, 398.703]],
    [2, 0.02, 2.79644, [71.54, 141.897, 447.221]],
    [4, 0.005, 2.84222, [222.869, 290.382, 562.174]],
  ])("the optimum of slope %d at a pass rate of %d is scipy's", (slope, rate, shift, optima) => {
    for (const [place, verify] of [1, 10, 100].entries()) {
      const [costs, expected] = [{ draw: 1, verify }, optima[place] as number];
      expect(optimumOf(instanceNamed(`slope ${slope} at ${rate}`), costs) / expected).toBeCloseTo(1, 2);
      expect(solveOptimum({ intercept: -slope * shift, slope, spread: 1 }, 0, costs).cost / expected).toBeCloseTo(1, 2);
    }
  });

  test("the optimum of three tiers is 25", () => {
    const chance = (score: number) => (score > 1.28155 ? 0.8 : score > 0.25335 ? 0.2 : 0.02);
    expect(optimumOf({ name: "", chance }, TEN)).toBeCloseTo(25, 1);
  });

  test("the weighted mean cost is that of searches played out", () => {
    const [instance, random] = [instanceNamed("slope 0.75 at 0.1"), seededRandom(1)];
    const played = playedCost(Array.from({ length: 4000 }, () => poolOf(instance, 400, random)));
    expect(meanCost(instance, { policy: DEFAULT_POLICY, costs: TEN }, 0.005, random) / played).toBeCloseTo(1, 1);
  });
});

describe.each([1, 10, 100])("on the 24 instances at 1 : %d", (verify) => {
  const costs = { draw: 1, verify };

  test("balanced costs at most 2.1 times the optimum", () => {
    const random = seededRandom(verify);
    const ratios = INSTANCES.map(
      (instance) =>
        meanCost(instance, { policy: { type: "balanced" }, costs }, 0.02, random) / optimumOf(instance, costs),
    );
    expect(ratios).toHaveLength(24);
    expect(Math.max(...ratios)).toBeLessThanOrEqual(2.1);
  });

  test("learned, with a fitted curve, costs at most 1.2 times the optimum at the median", () => {
    const random = seededRandom(verify);
    const ratios = INSTANCES.map((instance) => {
      const fit = fitCurve(historiesOf(instance, costs, 100, random));
      const policy = { type: "learned", curve: "curve" in fit ? fit.curve : null } as const;
      return meanCost(instance, { policy, costs }, 0.06, random) / optimumOf(instance, costs);
    });
    expect(median(ratios)).toBeLessThanOrEqual(1.2);
  });
});

test("on the mix, the default solves every prompt for less than fixed pairs solve 95%", () => {
  const trials = mixOf(100, seededRandom(1));
  const cost = playedCost(trials);
  const pairCost = (stopsEarly: boolean) =>
    bestPairs(trials, TEN, stopsEarly).find(({ success }) => success >= 0.95)?.cost;
  expect(pairCost(false)).toBeGreaterThanOrEqual(4 * cost);
  expect(pairCost(true)).toBeGreaterThanOrEqual(1.5 * cost);
});
