import type { Evaluation, ListedEvaluation } from "../../shared/schemas/evaluations.ts";
import type { TaskOptions } from "../../shared/schemas/metrics.ts";
import type { AccountParts } from "../account/context.ts";
import type { BatchRecord } from "../batches/batch-records.ts";
import { isChecker, passesOf } from "../batches/planning.ts";
import { shownBatch } from "../batches/shown-batch.ts";
import { readReport } from "./report.ts";

type Recorded = Omit<BatchRecord, "sequence">;

/** Figures over part of the rows would pass for the scorer's, so only a completed evaluation has any. */
export function listedEvaluation(record: Recorded, notes: string[] = []): ListedEvaluation {
  const headline = record.status === "completed" ? (record.measured?.headline ?? null) : null;
  return { ...shownBatch(record, notes), task: record.task as TaskOptions, headline };
}

export async function shownEvaluation(record: Recorded, parts: AccountParts): Promise<Evaluation> {
  const { scorers = [], scorings = [] } = record.status === "completed" ? await readReport(record, parts) : {};
  const passes = passesOf(record).map(({ scorer }, pass) => {
    const { metrics = null, difference = null } = scorers[pass] ?? {};
    return { scorer, metrics, difference, scoring: scorings[pass] ?? null };
  });
  const checker = isChecker(record, passes.length - 1) ? passes.pop() : undefined;
  const [first, ...comparisons] = passes;
  const own = scorers[0]?.warnings ?? [];
  const others = comparisons.flatMap((_, index) =>
    (scorers[index + 1]?.warnings ?? [])
      .filter((text) => !own.includes(text))
      .map((text) => `In compare[${index}]: ${text}`),
  );
  return {
    ...listedEvaluation(record, [...own, ...others, ...parts.jobs.warningsOf(record.id)]),
    ...{ metrics: first?.metrics ?? null, scoring: first?.scoring ?? null, comparisons },
    checker: checker ? { scorer: checker.scorer, scoring: checker.scoring } : null,
  };
}
