// What an owner can do to a batch. Asking for the status that it already has changes nothing.
import { RequestError } from "../../shared/errors.ts";
import type { ResumeRequest } from "../../shared/schemas/batches.ts";
import type { Deleted } from "../../shared/schemas/jobs.ts";
import type { AccountContext } from "../account/context.ts";
import { written } from "../db/write.ts";
import { wrongStatus } from "../jobs/refusals.ts";
import { ending } from "./batch-job.ts";
import type { BatchChanges, BatchKind, BatchRecord } from "./batch-records.ts";

/** Refuses, or gives the write to make, or nothing where none is needed. */
type Decision = (batch: BatchRecord) => (() => PromiseLike<unknown>) | undefined;

/** It is decided twice, since a refusal must not interrupt the batch, and the batch may move until it is stopped. */
async function control(
  kind: BatchKind,
  { batches, jobs, inUrl }: AccountContext,
  decide: Decision,
): Promise<BatchRecord> {
  const before = await batches.find(kind, inUrl);
  if (!decide(before)) return before;
  return jobs.change(before.id, async () => {
    const write = decide(await batches.find(kind, inUrl));
    if (write) await written(write(), `the ${kind}'s status`);
    return (await batches.get(before.id)) ?? before;
  });
}

/** From now on it spends under the key that asks. */
function starting(batch: BatchRecord, { caller }: AccountContext): BatchChanges {
  return {
    ...{ status: batch.groups === null ? "queued" : "running", key_id: caller.keyId, due_at: Date.now() },
    ...{ paced_at: Date.now(), paced_rows: batch.rows_done },
    ...{ error: null, notice: null, summary: null, spread: null, ended_at: null },
  };
}

export function pauseBatch(kind: BatchKind, context: AccountContext): Promise<BatchRecord> {
  return control(kind, context, (batch) => {
    if (batch.ended_at !== null) throw wrongStatus(kind, batch.status, "There is nothing to pause.");
    return batch.status === "paused" ? undefined : () => context.batches.update(batch, { status: "paused" });
  });
}

export function resumeBatch(
  kind: BatchKind,
  { max_cost_micros }: ResumeRequest,
  context: AccountContext,
): Promise<BatchRecord> {
  return control(kind, context, (batch) => {
    if (batch.ended_at !== null) throw wrongStatus(kind, batch.status, "Retry it to score the rows that are left.");
    if (batch.status !== "paused" && max_cost_micros == null) return undefined;
    const cap = max_cost_micros ?? batch.max_cost_micros;
    return () => context.batches.update(batch, { ...starting(batch, context), max_cost_micros: cap });
  });
}

export function cancelBatch(kind: BatchKind, context: AccountContext): Promise<BatchRecord> {
  return control(kind, context, (batch) => {
    if (batch.ended_at !== null) return undefined;
    return () => context.batches.update(batch, { ...ending(batch, "cancelled"), error: null });
  });
}

export async function retryBatch(kind: BatchKind, context: AccountContext): Promise<BatchRecord> {
  const { batches, datasets, transaction, inUrl } = context;
  const { dataset_id } = await batches.find(kind, inUrl);
  await batches.refuseTooMany(0);
  datasets.use(dataset_id, transaction);
  const dataset = await datasets.get(dataset_id);
  return control(kind, context, (batch) => {
    if (batch.ended_at === null) throw wrongStatus(kind, batch.status, "Retry it once it has ended.");
    if (batch.status === "completed" && batch.failed === 0) return undefined;
    if (!dataset || dataset.status === "deleting") {
      throw new RequestError(
        "wrong_status",
        `The ${kind}'s dataset has been deleted, so its rows cannot be scored again.`,
      );
    }
    return () => batches.reopenFailedShards(batch, starting(batch, context));
  });
}

export async function deleteBatch(kind: BatchKind, context: AccountContext): Promise<Deleted> {
  const { id } = await control(kind, context, (batch) => {
    if (batch.ended_at === null) throw wrongStatus(kind, batch.status, "Cancel it first.");
    return () => context.batches.update(batch, { status: "deleting", due_at: Date.now() });
  });
  await context.jobs.wake(id);
  return { id, deleted: true };
}
