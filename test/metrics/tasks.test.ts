import { describe, expect, test } from "vitest";
import { fitCalibration } from "../../shared/metrics/calibration.ts";
import { ksUpTo } from "../../shared/metrics/choices.ts";
import { evaluate } from "../../shared/metrics/evaluate.ts";
import { majorityVote } from "../../shared/metrics/majority.ts";
import { casesOf, measured, pair, times } from "../support/cases.ts";
import { seededRandom } from "../support/random.ts";

const WORKED = [0.9, 0.7, 0.6, 0.2].map((score, place) => ({ score, label: place % 2 === 0 }));

test("the worked example has its AUC, calibration error and best-of-k", () => {
  const { auc, ece } = measured("labels", casesOf([WORKED]));
  const { curve } = measured("best_of_n", casesOf([WORKED]));
  const values = [auc, ece, curve[1].best_of_k, curve[3].best_of_k].map((figure) => figure?.value);
  expect(values).toEqual([0.75, 0.35, 2 / 3, 1].map((value) => expect.closeTo(value, 12)));
});

describe("intervals", () => {
  const rows = times(200, (row) => pair(row % 2, 0.5));
  const widthOf = ({ low, high }: { low: number; high: number }): number => high - low;

  test("are as wide as the normal approximation says", () => {
    expect(widthOf(measured("preference", casesOf(rows)).accuracy)).toBeCloseTo(2 * 1.96 * Math.sqrt(0.25 / 200), 1);
  });

  test("do not narrow when each prompt is repeated", () => {
    const repeated = casesOf([...rows, ...rows, ...rows], (row) => ({ prompt: row % 200 }));
    const { accuracy, counts } = measured("preference", repeated);
    expect(accuracy).toEqual(measured("preference", casesOf(rows)).accuracy);
    expect(counts).toMatchObject({ rows: 600, prompts: 200 });
  });

  test("follow the seed", () => {
    const cases = casesOf(times(50, (row) => [{ score: Math.sin(row) }]));
    const [first, again, other] = [7, 7, 8].map((seed) => measured("outputs", cases, { seed }).mean_reward);
    expect(again).toEqual(first);
    expect(other?.value).toBe(first?.value);
    expect(other?.low).not.toBe(first?.low);
  });

  test("hold the true value about 95 times in 100", () => {
    const random = seededRandom(1);
    const draw = () => casesOf(times(100, () => pair(random(), 0.3)));
    const intervals = times(300, (seed) => measured("preference", draw(), { seed }).accuracy);
    const share = intervals.filter(({ low, high }) => low <= 0.7 && 0.7 <= high).length / 300;
    expect(share).toBeGreaterThan(0.91);
    expect(share).toBeLessThan(0.99);
  });

  test("when paired, show a small lead that the scorers' own do not", () => {
    const better = rows.map((row, place) => (place < 16 ? pair(1, 0) : row));
    const [first, second] = evaluate({ type: "preference" }, [casesOf(rows), casesOf(better)]);
    expect(second.difference?.accuracy.value).toBeCloseTo(0.04, 12);
    expect(second.difference?.accuracy.low).toBeGreaterThan(0);
    expect(first.metrics).toMatchObject({ accuracy: { high: expect.toSatisfy((high) => high > 0.54) } });
  });
});

describe("preference", () => {
  test("counts a tie, an unscored side and an unreadable row as wrong", () => {
    const metrics = measured("preference", casesOf([pair(1, 0), pair(1, 1), pair(1, null), [{}]]));
    expect(metrics).toMatchObject({ accuracy: { value: 0.25 }, ties: { value: 0.25 }, coverage: { value: 0.5 } });
    expect(metrics.outcomes).toEqual({ right: 1, wrong: 0, tie: 1, unscored: 2 });
  });

  test("gives part of RewardBench its sections, and no overall figure", () => {
    const subsets = ["llmbar-natural", "llmbar-adver-manual", "llmbar-adver-manual", "mine"];
    const cases = casesOf([pair(1, 0), pair(1, 0), pair(0, 1), pair(0, 1)], (row) => ({ subset: subsets[row] }));
    const { benchmark, benchmark_score } = measured("preference", cases);
    expect(benchmark?.sections).toMatchObject([{ name: "Chat Hard", score: { value: (100 + 46 / 2) / 146 } }]);
    expect(benchmark?.missing_subsets).toHaveLength(21);
    expect(benchmark_score).toBeNull();
  });

  test.for(["Math", "constructor", "__proto__"])("does not take pairs in a subset %s for a benchmark", (subset) => {
    const cases = casesOf([pair(1, 0)], () => ({ subset }));
    expect(measured("preference", cases)).toMatchObject({ benchmark: null, subsets: [{ name: subset }] });
  });

  test("gives figures to the largest subsets only, and says so", () => {
    const rows = times(152, () => pair(1, 0));
    const { subsets, warnings } = measured(
      "preference",
      casesOf(rows, (row) => ({ subset: `s${Math.min(row, 149)}` })),
    );
    expect(subsets).toHaveLength(100);
    expect(subsets.at(-1)).toMatchObject({ name: "s149", rows: 3 });
    expect(warnings).toEqual([expect.stringContaining("150 subsets")]);
  });
});

describe("best_of_n", () => {
  test("finds the k past which a gamed scorer gets worse, and none for a sound one", () => {
    const group = (top: boolean) => times(16, (place) => ({ score: place, label: place < 15 ? place >= 8 : top }));
    const gamed = measured("best_of_n", casesOf(times(30, () => group(false))));
    // The best of k is right with the chance (C(15, k) - C(8, k)) / C(16, k), which is highest at 3.
    expect(gamed).toMatchObject({ hurts_past_k: 3, drop: { value: expect.closeTo((455 - 56) / 560, 12) } });
    expect(measured("best_of_n", casesOf(times(30, () => group(true)))).hurts_past_k).toBeNull();
  });

  test("has no majority without answers", () => {
    expect(measured("best_of_n", casesOf([WORKED])).majority).toBeNull();
  });

  test("by symmetry, gives equal camps equal chances in the largest group", () => {
    const ks = ksUpTo(1024);
    for (const camps of [2, 64, 1024]) {
      const voters = times(1024, (place) => ({ answer: `${place % camps}`, label: place % camps === 0 }));
      expect(majorityVote(ks)(voters)).toEqual(ks.map(() => expect.closeTo(1 / camps, 10)));
    }
  });
});

describe("steps", () => {
  const solution = { score: 0.1, steps: [0.9, 0.1], stepCount: 2, wrongSteps: [1] };

  test("counts a solution that was cut into other steps as unscored", () => {
    const metrics = measured("steps", casesOf([[solution], [{ ...solution, stepCount: 3 }]]));
    expect(metrics).toMatchObject({ faulty_accuracy: { value: 0.5 }, coverage: { value: 0.5 }, f1: null });
    expect(metrics.warnings).toContainEqual(expect.stringContaining("the first in row 1"));
  });

  test("takes 0 as the threshold of logits", () => {
    const metrics = measured("steps", casesOf([[{ ...solution, steps: [0.2, -3] }]]));
    expect(metrics).toMatchObject({ threshold: 0, faulty_accuracy: { value: 1 } });
  });

  test("refuses a scorer that gives no steps", () => {
    expect(() => measured("steps", casesOf([[{ ...solution, steps: undefined }]]))).toThrow("a score for each step");
  });
});

describe("labels", () => {
  test("uses the scorer's verdicts unless given a threshold, and warns when they say nothing", () => {
    const cases = casesOf([WORKED.map((item) => ({ ...item, passed: false }))]);
    const own = measured("labels", cases);
    expect(own).toMatchObject({ threshold: null, false_accepts: { value: 0 }, false_rejects: { value: 1 } });
    expect(own.warnings).toContainEqual(expect.stringContaining("same verdict"));
    expect(measured("labels", cases, { threshold: 0.7 }).outcomes).toMatchObject({ true_accept: 1, false_accept: 1 });
  });

  test("leaves out a completion with no label, and says where", () => {
    const { auc, counts, warnings } = measured("labels", casesOf([WORKED, [{ score: 1 }]]));
    expect([auc?.value, counts.unlabelled]).toEqual([0.75, 1]);
    expect(warnings).toContainEqual(expect.stringContaining("the first in row 1"));
  });

  test("has no AUC or calibration when every label is the same", () => {
    const metrics = measured("labels", casesOf([WORKED.filter(({ label }) => label)]));
    expect(metrics).toMatchObject({ auc: null, calibration: null, false_accepts: null, accuracy: { value: 1 } });
  });

  test.for([1, 1e-6, 1e6])("fits Platt's targets to a perfect verifier with the scale %d", (scale) => {
    const items = times(1000, (place) => ({ score: scale * Number(place < 10), label: place < 10 }));
    const { slope, intercept } = fitCalibration(items) ?? expect.unreachable();
    expect([intercept, slope * scale + intercept]).toEqual(
      [-Math.log(991), Math.log(11)].map((v) => expect.closeTo(v, 9)),
    );
  });
});

test.for(["preference", "best_of_n", "steps", "labels", "rollouts"] as const)(
  "%s refuses rows with no labels",
  (type) => {
    const refusal = { code: "invalid_request", message: expect.stringContaining(`The task ${type} needs`) };
    expect(() => measured(type, casesOf([[{ score: 1 }, { score: 0 }]]))).toThrow(expect.objectContaining(refusal));
  },
);

test("skipping a text that was never cut into steps lowers prm_score", () => {
  const scored = { score: 0, steps: [1, 0], wrongSteps: [1] };
  const { valid_f1, wrong_f1 } = measured("steps", casesOf([[scored], [{ wrongSteps: [1] }], [{ wrongSteps: [] }]]));
  // One of three valid steps is found, and one of two wrong ones.
  expect([valid_f1?.value, wrong_f1?.value]).toEqual([2 / 5, 2 / 5]);
});
