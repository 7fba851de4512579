// What can be had of an evaluation beside its figures.
import { RequestError } from "../../shared/errors.ts";
import { calibratedScorer } from "../../shared/metrics/calibration.ts";
import type { EvaluationRows, EvaluationRowsQuery } from "../../shared/schemas/evaluations.ts";
import type { Scorer } from "../../shared/schemas/scorer.ts";
import type { AccountContext } from "../account/context.ts";
import type { BatchRecord } from "../batches/batch-records.ts";
import { isChecker, passesOf } from "../batches/planning.ts";
import { evaluationBlobs } from "../jobs/blob-names.ts";
import { wrongStatus } from "../jobs/refusals.ts";
import { readReport } from "./report.ts";

/** The evaluation that the path names, if it has a scorer of this number. */
export async function findWithScorer(number: number, { batches, inUrl }: AccountContext): Promise<BatchRecord> {
  const record = await batches.find("evaluation", inUrl);
  const count = passesOf(record).filter((_, pass) => !isChecker(record, pass)).length;
  if (number < count) return record;
  const message = `scorer: this evaluation's scorers are numbered from 0 to ${count - 1}.`;
  throw new RequestError("invalid_request", message, "scorer");
}

async function findCompleted(number: number, context: AccountContext): Promise<BatchRecord> {
  const record = await findWithScorer(number, context);
  if (record.status === "completed") return record;
  const remedy = record.ended_at === null ? "Wait until it has completed." : "Retry it, so that it completes.";
  throw wrongStatus("evaluation", record.status, remedy);
}

export async function rowsBehind(query: EvaluationRowsQuery, context: AccountContext): Promise<EvaluationRows> {
  const record = await findCompleted(query.scorer ?? 0, context);
  const dataset = await context.datasets.get(record.dataset_id);
  if (!dataset || dataset.status === "deleting") {
    throw new RequestError(
      "wrong_status",
      "The evaluation's dataset has been deleted, and the text of its rows with it.",
    );
  }
  const from = evaluationBlobs(record).rows;
  return context.files.call({ type: "page", from, query }, { reads: [from] }, context.signal);
}

/** A recipe over the scorer as it was evaluated, with saved scorers at their versions. */
export async function calibrated(number: number, context: AccountContext): Promise<Scorer> {
  const record = await findCompleted(number, context);
  const metrics = (await readReport(record, context)).scorers[number]?.metrics;
  const { request } = passesOf(record)[number] ?? record.pins;
  if (metrics?.task === "labels" && metrics.calibration) return calibratedScorer(request.scorer, metrics.calibration);
  const cause =
    metrics?.task === "labels"
      ? "It takes scores that differ, of both right and wrong completions."
      : "Evaluate the scorer with the task `labels`.";
  throw new RequestError("invalid_request", `This evaluation has fitted no calibration. ${cause}`);
}
