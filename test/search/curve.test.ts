import { expect, test } from "vitest";
import { historiesOf, INSTANCES } from "../../bench/search/instances.ts";
import { seededRandom } from "../../cli/replay/random.ts";
import { fitCurve, type PromptHistory } from "../../shared/search/curve.ts";

const costs = { draw: 1, verify: 10 };
const one = (verdicts: PromptHistory["verdicts"]) => [{ scores: 5, squares: 16, verdicts }];
const sixty = (passes: (place: number) => boolean) =>
  one(Array.from({ length: 60 }, (_, place) => [20 + place / 10, passes(place)]));
const searches = (count: number, chance: (score: number) => number, seed: number) =>
  historiesOf({ name: "", chance }, costs, count, seededRandom(seed));
const rising = (score: number) => 1 / (1 + Math.exp(4 - 2 * score));

test("the fit is scikit-learn's logistic regression, with the pooled spread", () => {
  const history = [...sixty((place) => (place * 37) % 60 < place), { scores: 13, squares: 48, verdicts: [] }];
  expect(fitCurve(history)).toEqual({
    curve: { intercept: expect.closeTo(-20.592, 1), slope: expect.closeTo(0.8707, 2), spread: 2 },
  });
});

test("a ranker that is wrong gets a flat curve, and a perfect one a finite curve", () => {
  expect(fitCurve(sixty((place) => place < 30))).toMatchObject({ curve: { intercept: 0, slope: 0 } });
  const fit = fitCurve(sixty((place) => place >= 30));
  expect("curve" in fit && -fit.curve.intercept / fit.curve.slope).toBeCloseTo(22.95);
});

test.each([[[]], [one([[1, true]])], [sixty(() => false)], [sixty(() => true)]])(
  "too little history gives no curve",
  (history) => {
    expect(fitCurve(history)).toEqual({ reason: expect.stringContaining("too few") });
  },
);

test.each([
  ["no longer pass", (score: number) => rising(score - 2)],
  ["always pass", () => 1],
  ["pass when they score low", (score: number) => rising(-score)],
])("a curve is stale when the newest prompts %s", (_, chance) => {
  const history = [...searches(12, chance, 1), ...searches(200, rising, 2)];
  expect(fitCurve(history)).toEqual({ reason: expect.stringContaining("stale") });
});

test("a few hopeless prompts do not make it stale", () => {
  expect(fitCurve([...searches(3, () => 0, 1), ...searches(200, rising, 2)])).toHaveProperty("curve");
});

test("a steady history is not stale", () => {
  const fits = INSTANCES.map(({ chance }, seed) => fitCurve(searches(60, chance, seed)));
  expect(fits.filter((fit) => "reason" in fit && fit.reason.includes("stale"))).toEqual([]);
});
