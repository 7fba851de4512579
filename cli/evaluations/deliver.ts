// What becomes of a completed evaluation: a table or JSON, a report, a saved calibration and an exit status.
import { Readable } from "node:stream";
import { isTransient } from "../../shared/errors.ts";
import type { TaskName } from "../../shared/schemas/metrics.ts";
import { errorLines } from "../batches/batch-report.ts";
import { type Connection, ifCode } from "../batches/connection.ts";
import { endedEarly, watchToEnd } from "../batches/watch.ts";
import type { Evaluation } from "../client/index.ts";
import { writeOutput } from "../files/output-file.ts";
import { UNMET } from "../terminal/exit-status.ts";
import { say } from "../terminal/say.ts";
import { formatEvaluation } from "./tables.ts";
import { missedThresholds, type Threshold, type ThresholdFlags, thresholdsOf } from "./thresholds.ts";

export interface DeliveryFlags extends ThresholdFlags {
  json?: boolean;
  /** False for none. */
  report?: string | false;
  saveCalibration?: string;
}

/** Throws for flags that an evaluation of this task cannot honour. */
export function checkDelivery(flags: DeliveryFlags, task: TaskName, isCompared: boolean): Threshold[] {
  if (flags.saveCalibration !== undefined && task !== "labels") {
    throw new Error(`--save-calibration needs the task labels, and this is ${task}.`);
  }
  return thresholdsOf(flags, task, isCompared);
}

/** Shows its progress, and then delivers it, with a report unless that is turned off. */
export async function attachEvaluation(
  connection: Connection,
  id: string,
  flags: DeliveryFlags,
  attachFlags: string,
): Promise<void> {
  const evaluation = await watchToEnd(connection, connection.client.evaluations, {
    kind: "evaluations",
    id,
    attachFlags,
  });
  await deliver(connection, evaluation, { ...flags, report: flags.report ?? `${evaluation.id}.html` });
}

/** It throws unless the evaluation has completed. */
export async function deliver(connection: Connection, evaluation: Evaluation, flags: DeliveryFlags): Promise<void> {
  const { client, signal, command } = connection;
  const { id, task, metrics, comparisons, summary } = evaluation;
  const thresholds = checkDelivery(flags, task.type, comparisons.length > 0);
  if (!metrics) throw endedEarly(evaluation);
  process.stdout.write(flags.json ? `${JSON.stringify(evaluation)}\n` : formatEvaluation(evaluation, metrics));
  for (const line of errorLines(summary?.errors ?? [])) say(line);
  if (summary?.errors.some(isTransient)) {
    say(`To score the failed rows again: ${command(`evaluations retry ${id}`)}`);
  }
  if (typeof flags.report === "string") await writeReport(connection, evaluation, flags.report);

  const missed = missedThresholds(evaluation, thresholds, flags.failOn);
  for (const sentence of missed) say(`failed: ${sentence}`);
  if (missed.length > 0) process.exitCode = UNMET;
  else if (thresholds.length > 0 || flags.failOn) say("Every threshold is met.");
  if (summary?.errors.some(({ code }) => code === "invalid_row")) process.exitCode = 1;

  if (flags.saveCalibration === undefined) return;
  if (missed.length > 0) return say("The calibration was not saved, since a threshold was missed.");
  const { name, version } = await client.evaluations.saveCalibration(id, { name: flags.saveCalibration }, { signal });
  say(`Saved the calibration as the scorer ${name}@${version}.`);
}

async function writeReport({ client, signal }: Connection, evaluation: Evaluation, path: string): Promise<void> {
  // Loaded on demand, so that the charts do not slow every command's start.
  const { evaluationReport } = await import("../reports/evaluation.tsx");
  const dataset = await client.datasets.get(evaluation.dataset, { signal }).catch(ifCode("not_found"));
  const page = evaluationReport(evaluation, { datasetName: dataset?.name });
  say(`Wrote the report to ${await writeOutput(path, Readable.from([page]))}.`);
}
