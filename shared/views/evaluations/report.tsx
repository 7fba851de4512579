import type { ComponentChildren, VNode } from "preact";
import { formatCount } from "../../limits.ts";
import type { Evaluation } from "../../schemas/evaluations.ts";
import type { MetricsOf, TaskName } from "../../schemas/metrics.ts";
import { Linked } from "../charts/frame.tsx";
import { ReportTable } from "../table.tsx";
import { inWords } from "./figures.ts";
import { Finding, VERDICT_TONES } from "./finding.tsx";
import { type LinkToRows, type Measured, measuredScorers, type TaskProps, titleFor } from "./measured.ts";
import { ComparisonTable, CostAndSpeed, FigureCards } from "./summary.tsx";
import { AuditCharts } from "./tasks/audit.tsx";
import { BestOfNCharts } from "./tasks/best-of-n.tsx";
import { LabelsCharts } from "./tasks/labels.tsx";
import { OutputsCharts } from "./tasks/outputs.tsx";
import { PreferenceCharts } from "./tasks/preference.tsx";
import { RolloutsCharts } from "./tasks/rollouts.tsx";
import { StepsCharts } from "./tasks/steps.tsx";

const CHARTS: { [Name in TaskName]: (props: TaskProps<Name>) => VNode } = {
  preference: PreferenceCharts,
  best_of_n: BestOfNCharts,
  steps: StepsCharts,
  labels: LabelsCharts,
  outputs: OutputsCharts,
  audit: AuditCharts,
  rollouts: RolloutsCharts,
};

function taskCharts<Name extends TaskName>(task: Name, scorers: Measured[]): VNode {
  return CHARTS[task]({
    scorers: scorers.filter((each): each is Measured<MetricsOf<Name>> => each.metrics.task === task),
  });
}

function Findings({ scorer, scorers, cause }: { scorer: Measured; scorers: Measured[]; cause?: string }): VNode {
  const { metrics, link } = scorer;
  const { rows, unscored_rows } = metrics.counts;
  return (
    <>
      {"verdict" in metrics && (
        <Finding tone={VERDICT_TONES[metrics.verdict]} title={titleFor(inWords(metrics.verdict), scorer, scorers)}>
          {metrics.reason}
        </Finding>
      )}
      {unscored_rows > 0 && (
        <Finding tone="warn" title={titleFor("Unscored rows", scorer, scorers)}>
          <Linked
            href={link({ outcome: "unscored" })}
          >{`${formatCount(unscored_rows)} of ${formatCount(rows)} rows`}</Linked>{" "}
          could not be scored in full, which counts against the scorer.
          {cause && <small>The commonest cause: {cause}</small>}
        </Finding>
      )}
    </>
  );
}

function Errors({ summary, scorer }: { summary: Evaluation["summary"]; scorer: Measured }): ComponentChildren {
  if (!summary?.errors.length) return null;
  const rows = summary.errors.map(({ code, fault, count, first_row, message }) => [
    <code>{code}</code>,
    fault,
    formatCount(count),
    <Linked href={scorer.link({ from: first_row })}>{first_row}</Linked>,
    <bdi>{message}</bdi>,
  ]);
  return (
    <>
      <h2>
        Why <bdi>{scorer.name}</bdi> gave no score
      </h2>
      <ReportTable
        label="Errors"
        head={["Error", "Fault", "Completions", "First row", "Its message"]}
        rows={rows}
        words={[1, 4]}
      />
    </>
  );
}

interface ReportProps {
  evaluation: Evaluation;
  link?: LinkToRows;
}

/** What a completed evaluation found, for the dashboard and for a saved file alike. */
export function EvaluationReport({ evaluation, link = () => undefined }: ReportProps): VNode {
  const scorers = measuredScorers(evaluation, link);
  const [first] = scorers;
  if (!first) {
    return (
      <Finding tone="warn" title="No figures">
        {`This evaluation is ${evaluation.status}. ${evaluation.error?.message ?? "It has figures once it has completed."}`}
      </Finding>
    );
  }
  const { rows, prompts, completions } = first.metrics.counts;
  return (
    <div class="report">
      {scorers.map((scorer) => (
        <Findings
          scorer={scorer}
          scorers={scorers}
          cause={scorer.index === 0 ? evaluation.summary?.errors[0]?.message : undefined}
        />
      ))}
      {evaluation.warnings.map((warning) => (
        <Finding tone="warn" title="Warning">
          {warning}
        </Finding>
      ))}
      {scorers.length > 1 ? <ComparisonTable scorers={scorers} /> : <FigureCards scorer={first} />}
      {taskCharts(first.metrics.task, scorers)}
      <Errors summary={evaluation.summary} scorer={first} />
      <h2>Cost and speed</h2>
      <CostAndSpeed scorers={scorers} checker={evaluation.checker} />
      <p class="report-note">
        {`Rows: ${formatCount(rows)}. Prompts: ${formatCount(prompts)}. Completions: ${formatCount(completions)}. `}
        {`Ranges and bands are 95% bootstrap intervals, resampled by prompt with seed ${evaluation.task.seed ?? 0}.`}
      </p>
    </div>
  );
}
