import { RequestError, type RequestErrorCode } from "../../shared/errors.ts";
import type { FileAnswers } from "../../shared/file-protocol.ts";
import { Shortfall } from "../../shared/money/shortfall.ts";
import type { AccountParts } from "../account/context.ts";
import { reviewChecker } from "../evaluations/checker.ts";
import { measure } from "../evaluations/report.ts";
import { batchBlobs, evaluationBlobs, shardBlobs } from "../jobs/blob-names.ts";
import { deleteBlobs } from "../jobs/delete-blobs.ts";
import { isPassing, type JobKind, type Stint } from "../jobs/job-runner.ts";
import { type BatchChanges, type BatchKind, type BatchRecord, kindOf } from "./batch-records.ts";
import { isChecker, passesOf, planRows } from "./planning.ts";
import { exportResults, summarised } from "./results.ts";
import { nextShards, scoreShards } from "./score-shards.ts";
import { noticeFor, sendNotice } from "./webhook.ts";

/** What its owner can put right, after which the batch can go on. */
const PAUSING = new Set<string>([
  "insufficient_credit",
  "spending_cap_reached",
  "max_cost_reached",
  "unauthorized",
  "account_suspended",
] satisfies RequestErrorCode[]);

/** Gives a refusal that was written for a single request the remedy that a batch has. */
function forBatch(error: unknown, kind: BatchKind): unknown {
  if (error instanceof Shortfall) {
    const remedy =
      error.code === "insufficient_credit"
        ? `Add credit, and resume the ${kind}.`
        : `Resume the ${kind} with another key.`;
    return new RequestError(error.code, `${error.amounts} ${remedy}`);
  }
  if (!(error instanceof RequestError) || error.code !== "fingerprint_mismatch") return error;
  const changed = `A scorer's weights or options have changed since the ${kind} began.`;
  return new RequestError(error.code, `${changed} Restore them and retry the ${kind}, or start a new one.`);
}

export function ending(batch: BatchRecord, status: "completed" | "failed" | "cancelled"): BatchChanges {
  return { status, ended_at: new Date().toISOString(), notice: noticeFor(batch), due_at: Date.now() };
}

/** Takes a batch through its steps: grouping, scoring, the summary, an evaluation's metrics, the export and the webhook. */
export function batchJob(parts: AccountParts): JobKind {
  const { batches, env } = parts;

  async function plan(batch: BatchRecord, signal: AbortSignal): Promise<void> {
    const { groups: groupBlobs, placement } = shardBlobs(batch);
    const plans: FileAnswers["plan"][] = [];
    let [first_shard, copied_bytes] = [0, 0];
    for (const pass of passesOf(batch).keys()) {
      const planned = await planRows(
        batch,
        pass,
        { to: { groups: groupBlobs, placement }, first_shard },
        parts,
        signal,
      );
      plans.push(planned);
      first_shard += planned.shards.length;
      for (const { bytes } of planned.shards) copied_bytes += bytes;
      await parts.datasets.refuseOverflow(copied_bytes);
    }
    const [{ groups, warnings }, shards] = [plans[0] as FileAnswers["plan"], plans.map((each) => each.shards)];
    await batches.insertShards(batch, shards, {
      status: "running",
      groups,
      warnings,
      copied_bytes,
      paced_at: Date.now(),
    });
  }

  async function run(batch: BatchRecord, stint: Stint): Promise<void> {
    const pending = await nextShards(batch, parts);
    if (pending.length > 0) {
      await scoreShards(batch, pending, parts, stint).catch((error: unknown) => {
        throw forBatch(error, kindOf(batch));
      });
      if (isChecker(batch, pending[0]?.pass)) await reviewChecker(batch, parts, stint.signal);
      return;
    }
    const whole = await summarised(batch, parts, stint.signal);
    await batches.update(batch, { summary: whole.summary, spread: whole.spread });
    if (batch.task !== null) await batches.update(batch, await measure(batch, batch.task, parts, stint.signal));
    if (batch.output !== null) await exportResults(whole, batch.output, parts, stint.signal);
    await batches.update(batch, ending(batch, "completed"));
  }

  /** A batch whose summary cannot be made does without, so that its webhook is still sent. */
  async function withSummary(given: BatchRecord, signal: AbortSignal): Promise<BatchRecord> {
    const batch = await summarised(given, parts, signal).catch((error: unknown) => {
      if (!(error instanceof RequestError) || isPassing(error) || signal.aborted) throw error;
      return given;
    });
    if (batch !== given) await batches.update(batch, { summary: batch.summary, spread: batch.spread });
    return batch;
  }

  async function afterStopping(given: BatchRecord, signal: AbortSignal): Promise<void> {
    const batch = given.ended_at === null ? given : await withSummary(given, signal);
    const { notice } = batch;
    const sent = notice?.status === "sending" ? await sendNotice(batch, notice, parts, signal) : { due_at: null };
    const needsNoCopy = batch.groups === null || (batch.status === "completed" && batch.failed === 0);
    const isFreed = needsNoCopy && (await deleteBlobs(env.BLOBS, [shardBlobs(batch).groups]));
    await batches.update(batch, { ...sent, ...(isFreed && { copied_bytes: batch.measured?.bytes ?? 0 }) });
  }

  return {
    async work(id, stint) {
      const batch = await batches.get(id);
      if (batch?.due_at == null || batch.due_at > Date.now()) return false;
      if (batch.status === "queued") await plan(batch, stint.signal);
      else if (batch.status === "running") await run(batch, stint);
      else if (batch.status !== "deleting") await afterStopping(batch, stint.signal);
      else if (await deleteBlobs(env.BLOBS, [batchBlobs(id), shardBlobs(batch).groups, evaluationBlobs(batch).rows]))
        await batches.remove(id);
      return true;
    },
    async giveUp(id, error) {
      const batch = await batches.get(id);
      // Whatever follows the end is tried for as long as it takes.
      if (batch?.status !== "queued" && batch?.status !== "running") throw new Error(error.message);
      const paused = { status: "paused", notice: noticeFor(batch) } as const;
      const changes = PAUSING.has(error.code) || isPassing(error) ? paused : ending(batch, "failed");
      await batches.update(batch, { ...changes, error });
    },
  };
}
