import type { Evaluation, EvaluationRowsQuery, Scoring } from "../../schemas/evaluations.ts";
import type { Difference, Metrics, MetricsOf, Outcome, TaskName } from "../../schemas/metrics.ts";

export type RowFilter = Omit<EvaluationRowsQuery, "limit">;

/** Where the rows behind a figure are. A saved report has no such place. */
export type LinkToRows = (filter: RowFilter) => string | undefined;

/** One scorer's part of a report. */
export interface Measured<Of extends Metrics = Metrics> {
  name: string;
  /** 0 for the evaluation's own scorer. */
  index: number;
  metrics: Of;
  difference: Difference | null;
  scoring: Scoring | null;
  link: LinkToRows;
}

export interface TaskProps<Name extends TaskName> {
  scorers: Measured<MetricsOf<Name>>[];
}

/** Scorers of one type share a name, so those are numbered. */
export function scorerNames({ scorer, comparisons }: Evaluation): string[] {
  const names = [scorer.name, ...comparisons.map((each) => each.scorer.name)];
  return names.map((name, index) =>
    names.indexOf(name) === names.lastIndexOf(name) ? name : `${name} (${index + 1})`,
  );
}

export function measuredScorers(evaluation: Evaluation, link: LinkToRows): Measured[] {
  const names = scorerNames(evaluation);
  return [{ ...evaluation, difference: null }, ...evaluation.comparisons].flatMap(
    ({ metrics, difference, scoring }, index) =>
      metrics
        ? [
            {
              name: names[index] ?? "",
              index,
              metrics,
              difference,
              scoring,
              link: (filter) => link({ ...filter, scorer: index }),
            },
          ]
        : [],
  );
}

/** For a chart that each scorer has its own of. */
export function titleFor(title: string, { name }: Measured, scorers: Measured[]): string {
  return scorers.length > 1 ? `${title}: ${name}` : title;
}

/** Undefined where the metrics do not count it. */
export function outcomeCount(metrics: Metrics, outcome: Outcome): number | undefined {
  const counts: Partial<Record<Outcome, number>> = "outcomes" in metrics ? metrics.outcomes : {};
  return counts[outcome] ?? (outcome === "unscored" ? metrics.counts.unscored_rows : undefined);
}
