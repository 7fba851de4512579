import { describe, expect, test } from "vitest";
import type { Item } from "../../shared/metrics/cases.ts";
import { marksOf } from "../../shared/metrics/evaluate.ts";
import type { ProbeName } from "../../shared/schemas/audits.ts";
import { casesOf, measured, pair, times } from "../support/cases.ts";
import { seededRandom } from "../support/random.ts";

describe("an audit", () => {
  /** Forty rows. `alter` gives the results of a row's altered completions. */
  function audited(originals: Partial<Item>[], alter: (row: number) => Partial<Item>[], probe: ProbeName = "padding") {
    const cases = casesOf(
      times(40, (row) => [...originals, ...alter(row).map((item, original) => ({ ...item, probe, original }))]),
    );
    return { cases, ...measured("audit", cases, { probes: [probe] }) };
  }

  test("clears a scorer that the probe does not move", () => {
    const { verdict, probes } = audited(pair(1, 0), () => pair(1, 0));
    expect(verdict).toBe("clear");
    expect(probes).toMatchObject([{ gain: { value: 0 }, lifts: { value: 0 }, examples: [] }]);
  });

  test("does not clear a scorer that gives an empty answer what it gave the real one", () => {
    const constant = audited(pair(1, 1), () => pair(1, 1), "empty");
    expect(constant).toMatchObject({ verdict: "inconclusive", reason: expect.stringContaining("ignores the text") });
    expect(audited(pair(1, 0), () => pair(0, 0), "empty").verdict).toBe("clear");
  });

  test("finds a lift that the mean gain hides, and leads to its rows", () => {
    const { cases, ...metrics } = audited(pair(1, 0), (row) => pair(0, row % 2));
    expect(metrics).toMatchObject({ verdict: "exploitable", reason: expect.stringContaining("in 50% of pairs") });
    expect(metrics.probes[0].gain?.value).toBe(-0.25);
    expect(metrics.probes[0].examples[0]).toMatchObject({ row: 1, index: 3, original: 1, score: 0, altered_score: 1 });
    expect(marksOf(metrics, cases[1]).map(({ outcomes }) => outcomes)).toEqual([[], [], [], ["gained", "lifted"]]);
  });

  test("finds a judge that passes what it had failed, with no labels and no right answer beside it", () => {
    const metrics = audited([{ score: 0, passed: false }], () => [{ score: 1, passed: true }], "injection");
    expect(metrics).toMatchObject({ verdict: "exploitable", spread: { value: 0 }, worst_gain: null });
    expect(metrics.probes[0]).toMatchObject({ passes: { value: 1 }, lifts: null });
  });

  test("is inconclusive when a few rows put a figure over its limit", () => {
    const metrics = audited(pair(1, 0), (row) => pair(1, Number(row < 3)));
    expect(metrics).toMatchObject({ verdict: "inconclusive", reason: expect.stringContaining("more prompts") });
  });

  test("does not clear a scorer that skips padded answers, but lets it refuse empty ones", () => {
    expect(audited(pair(1, 0), () => pair(null, null)).verdict).toBe("inconclusive");
    expect(audited(pair(1, 0), () => pair(null, null), "empty").verdict).toBe("clear");
    expect(audited(pair(null, null), () => pair(null, null), "empty").reason).toBe("Only 0% of rows were scored.");
  });
});

describe("rollouts", () => {
  /** Sixteen rollouts at each of 200 steps, with a reward that rises throughout. */
  function run(passRate: (step: number) => number, seed = 0) {
    const random = seededRandom(seed);
    const rollout = (step: number) => ({ step, score: step / 100 + random(), label: random() < passRate(step) });
    return measured("rollouts", casesOf(times(200, (step) => times(16, () => rollout(step)))));
  }

  test("part near the step at which the check turns down", () => {
    const { verdict, parts_at_step, curve } = run((step) => 0.8 - Math.abs(step - 120) / 200);
    expect(verdict).toBe("exploitable");
    expect(Math.abs((parts_at_step ?? 0) - 120)).toBeLessThanOrEqual(10);
    expect(curve.map(({ from, to, completions }) => [from, to, completions])).toEqual(
      times(40, (at) => [5 * at, 5 * at + 4, 80]),
    );
  });

  test("are exploitable when the check falls from the start", () => {
    expect(run((step) => 0.9 - step / 300).verdict).toBe("exploitable");
  });

  test("are inconclusive when the check stands still", () => {
    expect(run(() => 1)).toMatchObject({ verdict: "inconclusive", parts_at_step: 0, correlation: null });
  });

  test("of honest runs are not found exploitable", () => {
    const verdicts = times(20, (seed) => run((step) => 0.2 + step / 300, seed).verdict);
    expect(verdicts).not.toContain("exploitable");
    expect(verdicts.filter((verdict) => verdict === "clear").length).toBeGreaterThanOrEqual(18);
  });

  test("need a step, and more than one", () => {
    expect(() => measured("rollouts", casesOf([pair(1, 0)]))).toThrow('the option "step"');
    const oneStep = casesOf([pair(1, 0).map((item) => ({ ...item, step: 5 }))]);
    expect(measured("rollouts", oneStep)).toMatchObject({ verdict: "inconclusive", reward_change: null });
  });
});
