import type { Item } from "../../shared/metrics/cases.ts";
import { evaluate } from "../../shared/metrics/evaluate.ts";
import { type Evaluation, evaluationSchema } from "../../shared/schemas/evaluations.ts";
import type { TaskName } from "../../shared/schemas/metrics.ts";
import { seededRandom } from "./random.ts";

interface Making {
  /** For every field that a user can write. */
  text: string;
  /** For each scorer, from whether a completion is right and a random number. */
  scorers: ((label: boolean, noise: number) => number | null)[];
  rows?: number;
}

function itemsOf(task: TaskName, row: number, scoreOf: (label: boolean) => number | null): Item[] {
  const labels = task === "steps" ? [row % 2 === 0] : [true, false];
  const own = labels.map((label, index) => {
    const score = scoreOf(label);
    const steps = score === null ? undefined : [1, score];
    return {
      row,
      index,
      label,
      score,
      steps,
      wrongSteps: label ? [] : [1],
      length: 10 + row,
      step: row,
      answer: `${label}`,
    };
  });
  if (task !== "audit") return own;
  const padded = own.map((item, original) => ({
    ...item,
    index: 2 + original,
    original,
    probe: "padding" as const,
    score: item.score === null ? null : item.score + 1,
  }));
  return [...own, ...padded];
}

/** A completed evaluation, whose figures the real metrics work out from seeded scores. */
export function evaluated(type: TaskName, { text, scorers, rows = 40 }: Making): Evaluation {
  const task = type === "audit" ? { type, probes: ["padding" as const] } : { type };
  const random = seededRandom(1);
  const cases = scorers.map((scoreOf) =>
    Array.from({ length: rows }, (_, row) => ({
      ...{ row, id: text, subset: row % 4 < 2 ? text : "plain" },
      items: itemsOf(type, row, (label) => scoreOf(label, random())),
    })),
  );
  const [first, ...comparisons] = evaluate(task, cases).map(({ metrics, difference }) => {
    for (const example of metrics.task === "audit" ? metrics.probes[0].examples : []) {
      example.excerpt = { prompt: text, text, altered_text: text };
    }
    const scoring = { cost_micros: 1500, scored: rows, failed: 0, seconds: 2, completions_per_second: rows / 2 };
    return { scorer: { name: text, fingerprint: "0", options: {} }, metrics, difference, scoring };
  });
  const summary = {
    ...{
      scored: 0,
      unscored: 1,
      passed: null,
      mean: null,
      std: null,
      min: null,
      max: null,
      quantiles: {},
      histogram: [],
    },
    errors: [{ code: text, fault: "completion", count: 1, first_row: 0, message: text }],
  };
  return evaluationSchema.parse({
    ...{ ...first, comparisons, task, summary, id: "eval_1", status: "completed", dataset: "data_1", warnings: [text] },
    ...{ error: null, group_by: null, advantage: null, groups: null, output: null, webhook: null, headline: null },
    ...{ checker: null, cost_micros: 1500, max_cost_micros: null, created_at: "2026-01-02T03:04:05Z", ended_at: null },
    progress: { rows, rows_done: rows, scored: rows, failed: 0, rows_per_second: null, seconds_left: null },
  });
}
