import fc from "fast-check";
import { expect, test } from "vitest";
import { sigmoid } from "../../shared/arithmetic.ts";
import { fitCalibration } from "../../shared/metrics/calibration.ts";
import type { Item } from "../../shared/metrics/cases.ts";
import { evaluate, marksOf } from "../../shared/metrics/evaluate.ts";
import { type Figure, metricsSchema, taskNameSchema } from "../../shared/schemas/metrics.ts";
import { casesOf, measured, times } from "../support/cases.ts";

type Rows = Partial<Item>[][];

const RUNS = { seed: 1, numRuns: 25 };
const score = fc.oneof(fc.integer({ min: -3, max: 3 }), fc.double({ min: -50, max: 50, noNaN: true }));
const item = fc
  .record({
    steps: fc.option(fc.array(score, { minLength: 3, maxLength: 3 }), { freq: 8, nil: undefined }),
    wrongSteps: fc.subarray([0, 1, 2]),
    label: fc.boolean(),
    answer: fc.constantFrom("a", "b", "c", null),
    step: fc.nat(5),
    length: fc.nat(50),
  })
  .map((drawn) => ({ ...drawn, score: drawn.steps?.[0] ?? null, stepCount: 3 }));
/** Each row has a right completion and a wrong one, so that it suits every task. */
const rows = fc.array(
  fc
    .array(item, { minLength: 2, maxLength: 6 })
    .map((items) => items.map((each, at) => (at < 2 ? { ...each, label: at === 0 } : each))),
  { minLength: 1, maxLength: 8 },
);

function figuresIn(value: unknown): Figure[] {
  if (typeof value !== "object" || value === null) return [];
  return "low" in value ? [value as Figure] : Object.values(value).flatMap(figuresIn);
}

/** Each is better when higher. */
function meritsOf(given: Rows): number[] {
  const cases = casesOf(given);
  const labels = measured("labels", cases, { threshold: 0, scale: "logit" });
  const steps = measured("steps", cases, { threshold: 0 });
  const outputs = measured("outputs", cases, { threshold: 0 });
  const higher = [
    ...[measured("preference", cases).accuracy, labels.auc, labels.accuracy, steps.f1, steps.prm_score],
    ...[outputs.pass_rate, ...measured("best_of_n", cases).curve.map(({ best_of_k }) => best_of_k)],
  ];
  const lower = [labels.ece, labels.brier, labels.false_accepts, labels.false_rejects];
  return [...higher.map((figure) => figure?.value ?? 0), ...lower.map((figure) => -(figure?.value ?? 0))];
}

test.for(taskNameSchema.options)("%s gives finite figures inside their intervals, and a mark for each item", (type) => {
  fc.assert(
    fc.property(rows, (given) => {
      const cases = casesOf(given, (row) => ({ subset: `s${row % 2}`, prompt: row % 5 }));
      const [{ metrics }, { difference }] = evaluate({ type }, [cases, cases]);
      metricsSchema.parse(metrics);
      expect(figuresIn(metrics).filter(({ low, value, high }) => !(low <= value && value <= high))).toEqual([]);
      expect(figuresIn(difference).filter(({ low, high }) => low !== 0 || high !== 0)).toEqual([]);
      for (const each of cases) expect(marksOf(metrics, each)).toHaveLength(each.items.length);
    }),
    RUNS,
  );
});

test("a scorer never gains by leaving a completion unscored", () => {
  fc.assert(
    fc.property(rows, fc.nat(), fc.nat(), (given, row, index) => {
      const skipped = structuredClone(given);
      const items = skipped[row % given.length];
      Object.assign(items[index % items.length], { score: null, steps: undefined });
      const before = meritsOf(given);
      for (const [place, merit] of meritsOf(skipped).entries())
        expect(merit).toBeLessThanOrEqual(before[place] + 1e-12);
    }),
    RUNS,
  );
});

test("the order of rows and completions changes no value, so a right answer gains nothing by coming first", () => {
  fc.assert(
    fc.property(rows, (given) => {
      const reversed = given.map((items) => items.toReversed()).toReversed();
      expect(meritsOf(reversed)).toEqual(meritsOf(given).map((merit) => expect.closeTo(merit, 10)));
    }),
    RUNS,
  );
});

test("neither a scorer nor a vote beats pass@k, which rises with k", () => {
  fc.assert(
    fc.property(rows, (given) => {
      const { curve } = measured("best_of_n", casesOf(given));
      for (const [place, { best_of_k, majority, pass_at_k }] of curve.entries()) {
        const others = [best_of_k, majority, curve[place - 1]?.pass_at_k].map((figure) => figure?.value ?? 0);
        expect(Math.max(...others)).toBeLessThanOrEqual(pass_at_k.value + 1e-12);
      }
    }),
    RUNS,
  );
});

test("a calibration is at the minimum of Platt's loss, however lopsided the labels", () => {
  const clump = fc.record({
    score: fc.integer({ min: -20, max: 20 }),
    label: fc.boolean(),
    size: fc.constantFrom(1, 9, 700),
  });
  fc.assert(
    fc.property(fc.array(clump, { minLength: 2, maxLength: 5 }), (clumps) => {
      const items = clumps.flatMap(({ size, ...item }) => times(size, () => ({ ...item, score: item.score ** 3 })));
      const right = items.filter(({ label }) => label).length;
      fc.pre(right > 0 && right < items.length && new Set(items.map(({ score }) => score)).size > 1);
      const { slope, intercept } = fitCalibration(items) ?? expect.unreachable();
      const gradient = [0, 1].map((power) =>
        items.reduce((sum, { score, label }) => {
          const target = label ? (right + 1) / (right + 2) : 1 / (items.length - right + 2);
          return sum + (sigmoid(slope * score + intercept) - target) * (score / 8000) ** power;
        }, 0),
      );
      expect(gradient).toEqual([expect.closeTo(0, 7), expect.closeTo(0, 7)]);
    }),
    { seed: 1, numRuns: 300 },
  );
});
