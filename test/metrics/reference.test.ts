import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import type { Case } from "../../shared/metrics/cases.ts";
import { evaluate, marksOf } from "../../shared/metrics/evaluate.ts";
import { valueAt } from "../../shared/path.ts";
import { type Figure, type MetricsOf, metricsSchema, type TaskOptions } from "../../shared/schemas/metrics.ts";

type Expected = number | string | null | number[];

interface Experiment {
  name: string;
  task: TaskOptions;
  scorers: Case[][];
  expected: (Record<string, Expected> & { roc?: number[][] })[];
  difference: Record<string, Expected>;
}

/** Written by test/fixtures/generate_metrics.py. */
const experiments: Experiment[] = JSON.parse(
  readFileSync(new URL("../fixtures/references/metrics.json", import.meta.url), "utf8"),
);

const near = (value: unknown): unknown => (typeof value === "number" ? expect.closeTo(value, 9) : value);

function expectValues(actual: unknown, expected: Record<string, Expected>): void {
  for (const [path, wanted] of Object.entries(expected)) {
    const found = valueAt(actual, path) as Figure | null;
    if (Array.isArray(wanted)) expect([found?.value, found?.low, found?.high], path).toEqual(wanted.map(near));
    else expect(found?.value ?? found, path).toEqual(near(wanted));
  }
}

describe.for(experiments)("$name", ({ task, scorers, expected, difference }) => {
  const evaluated = evaluate(task, scorers);

  test("has the figures and intervals of scikit-learn, scipy and brute force", () => {
    for (const [place, { roc, ...values }] of expected.entries()) {
      const metrics = evaluated[place]?.metrics;
      expectValues(metrics, values);
      for (const { threshold, false_accepts, false_rejects } of roc ? (metrics as MetricsOf<"labels">).sweep : []) {
        expect(roc).toContainEqual([threshold, false_accepts?.value, false_rejects?.value].map(near));
      }
    }
    expectValues(evaluated[1]?.difference, difference);
    expect(evaluated[0]?.difference).toBeNull();
  });

  test("fits its schema, and comes through JSON unchanged", () => {
    for (const { metrics } of evaluated)
      expect(metricsSchema.parse(JSON.parse(JSON.stringify(metrics)))).toEqual(metrics);
  });

  test("marks the rows that its counts and bins are made of", () => {
    const metrics = evaluated[0]?.metrics ?? expect.unreachable();
    const ofCases = (scorers[0] ?? []).map((each) => marksOf(metrics, each));
    expect(ofCases.map(({ length }) => length)).toEqual(scorers[0]?.map(({ items }) => items.length));
    const countsCases = metrics.task === "preference" || metrics.task === "best_of_n";
    const marks = ofCases.flatMap((own) => (countsCases ? own.slice(0, 1) : own));
    for (const [outcome, count] of Object.entries("outcomes" in metrics ? metrics.outcomes : {})) {
      expect(marks.filter(({ outcomes }) => outcomes.some((each) => each === outcome))).toHaveLength(count);
    }
    const paths = { preference: "margins", labels: "reliability", outputs: "scores", rollouts: "curve" };
    const bins = (valueAt(metrics, String(valueAt(paths, metrics.task))) ?? []) as Record<string, number>[];
    expect(bins.map((_, place) => marks.filter(({ bin }) => bin === place).length)).toEqual(
      bins.map(({ count, completions }) => count ?? completions),
    );
  });
});
