import type { Evaluation } from "../../shared/schemas/evaluations.ts";
import { TASK_TITLES } from "../../shared/views/evaluations/figures.ts";
import { EvaluationReport } from "../../shared/views/evaluations/report.tsx";
import { formatTime } from "../terminal/wording.ts";
import { reportPage } from "./page.tsx";

/** A whole HTML file. Of the dataset's text it holds only an audit's examples and the errors' messages. */
export function evaluationReport(evaluation: Evaluation, { datasetName = evaluation.dataset } = {}): string {
  const { id, task, scorer, created_at } = evaluation;
  const heading = {
    title: `${TASK_TITLES[task.type]}: ${scorer.name}`,
    subtitle: `${datasetName} · ${formatTime(created_at)} UTC · ${id}`,
  };
  return reportPage(heading, <EvaluationReport evaluation={evaluation} />);
}
