import { RequestError } from "../../shared/errors.ts";
import type { Measured, StoredResults } from "../../shared/file-protocol.ts";
import type { Scoring } from "../../shared/schemas/evaluations.ts";
import { type Figure, HEADLINES, type TaskOptions } from "../../shared/schemas/metrics.ts";
import type { AccountParts } from "../account/context.ts";
import type { BatchChanges, BatchRecord, PassTotals } from "../batches/batch-records.ts";
import { isChecker, passesOf } from "../batches/planning.ts";
import { storedResults } from "../batches/results.ts";
import { written } from "../db/write.ts";
import { batchBlobs, evaluationBlobs, fileBlobs } from "../jobs/blob-names.ts";
import { reviewChecker } from "./checker.ts";

/** It is a blob, since a list of evaluations would otherwise read every curve from D1. */
export interface Report {
  scorers: Measured[];
  /** For each pass, so with the checker's last. */
  scorings: Scoring[];
}

/** Has a worker work out the metrics, and stores them. Doing it again gives the same. */
export async function measure(
  batch: BatchRecord,
  task: TaskOptions,
  parts: AccountParts,
  signal: AbortSignal,
): Promise<BatchChanges> {
  const { id, dataset_id, pins } = batch;
  const { mapping, completion_metadata = {} } = pins;
  const names = evaluationBlobs(batch);
  const ofChecker = await reviewChecker(batch, parts, signal);
  const [files, totals, scorers] = await Promise.all([
    parts.datasets.files(dataset_id, pins.files),
    parts.batches.totals(id),
    Promise.all(passesOf(batch).map((_, pass) => storedResults(batch, parts, pass))),
  ]);
  const checker = isChecker(batch, scorers.length - 1) ? (scorers.pop() as StoredResults) : null;
  const scores = Math.max(batch.scored + batch.failed, batch.rows * scorers.length);
  const { bytes, scorers: measured } = await parts.files.call(
    { type: "measure", files, mapping, task, completion_metadata, scorers, checker, scores, to: names.rows },
    { reads: [fileBlobs(dataset_id), batchBlobs(id)], writes: [names.rows] },
    signal,
  );
  for (const { warnings } of measured) warnings.unshift(...ofChecker);
  const report: Report = { scorers: measured, scorings: totals.map(scoringOf) };
  await written(parts.env.BLOBS.put(names.report, JSON.stringify(report)), "the metrics");
  const name = HEADLINES[task.type];
  const figure: Figure | null = Reflect.get((measured[0] as Measured).metrics, name);
  return {
    measured: { headline: figure && { name, ...figure }, bytes },
    copied_bytes: batch.copied_bytes - (batch.measured?.bytes ?? 0) + bytes,
  };
}

function scoringOf({ elapsed_ms, ...totals }: PassTotals): Scoring {
  const seconds = elapsed_ms / 1000;
  const completions_per_second = seconds > 0 ? Number((totals.scored / seconds).toPrecision(4)) : null;
  return { ...totals, seconds, completions_per_second };
}

/** Of an evaluation that has completed. */
export async function readReport(
  batch: Pick<BatchRecord, "id" | "dataset_id">,
  { env }: AccountParts,
): Promise<Report> {
  const blob = await env.BLOBS.get(evaluationBlobs(batch).report);
  if (blob) return blob.json();
  throw new RequestError("not_found", "The evaluation's metrics are no longer stored. Start a new evaluation.");
}
