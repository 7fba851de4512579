// What an owner can do to a batch. Asking for the status that it already has changes nothing.
import { RequestError } from "../../shared/errors.ts";
import type { Batch, ResumeRequest } from "../../shared/schemas/batches.ts";
import type { Deleted } from "../../shared/schemas/jobs.ts";
import type { AccountContext } from "../account/context.ts";
import { written } from "../db/write.ts";
import { wrongStatus } from "../jobs/refusals.ts";
import { ending } from "./batch-job.ts";
import type { BatchChanges, BatchRecord } from "./batch-records.ts";
import { shownBatch } from "./shown-batch.ts";

/** Refuses, or gives the write to make, or nothing where none is needed. */
type Decision = (batch: BatchRecord) => (() => PromiseLike<unknown>) | undefined;

/** It is decided twice, since a refusal must not interrupt the batch, and the batch may move until it is stopped. */
async function control({ batches, jobs, inUrl }: AccountContext, decide: Decision): Promise<BatchRecord | undefined> {
  const id = inUrl.batch_id ?? "";
  const before = await batches.find(id);
  if (!decide(before)) return before;
  return jobs.change(id, async () => {
    const write = decide(await batches.find(id));
    if (write) await written(write(), "the batch's status");
    return batches.get(id);
  });
}

const shown = (batch: BatchRecord | undefined): Batch => shownBatch(batch as BatchRecord);

/** From now on it spends under the key that asks. */
function starting(batch: BatchRecord, { caller }: AccountContext): BatchChanges {
  return {
    ...{ status: batch.groups === null ? "queued" : "running", key_id: caller.keyId, due_at: Date.now() },
    ...{ paced_at: Date.now(), paced_rows: batch.rows_done },
    ...{ error: null, notice: null, summary: null, spread: null, ended_at: null },
  };
}

export function pauseBatch(context: AccountContext): Promise<Batch> {
  return control(context, (batch) => {
    if (batch.ended_at !== null) throw wrongStatus("batch", batch.status, "There is nothing to pause.");
    return batch.status === "paused" ? undefined : () => context.batches.update(batch, { status: "paused" });
  }).then(shown);
}

export function resumeBatch({ max_cost_micros }: ResumeRequest, context: AccountContext): Promise<Batch> {
  return control(context, (batch) => {
    if (batch.ended_at !== null) throw wrongStatus("batch", batch.status, "Retry it to score the rows that are left.");
    if (batch.status !== "paused" && max_cost_micros == null) return undefined;
    const cap = max_cost_micros ?? batch.max_cost_micros;
    return () => context.batches.update(batch, { ...starting(batch, context), max_cost_micros: cap });
  }).then(shown);
}

export function cancelBatch(context: AccountContext): Promise<Batch> {
  return control(context, (batch) => {
    if (batch.ended_at !== null) return undefined;
    return () => context.batches.update(batch, { ...ending(batch, "cancelled"), error: null });
  }).then(shown);
}

export async function retryBatch(context: AccountContext): Promise<Batch> {
  const { batches, datasets, transaction, inUrl } = context;
  const { dataset_id } = await batches.find(inUrl.batch_id ?? "");
  await batches.refuseTooMany(0);
  datasets.use(dataset_id, transaction);
  const dataset = await datasets.get(dataset_id);
  return control(context, (batch) => {
    if (batch.ended_at === null) throw wrongStatus("batch", batch.status, "Retry it once it has ended.");
    if (batch.status === "completed" && batch.failed === 0) return undefined;
    if (!dataset || dataset.status === "deleting") {
      throw new RequestError(
        "wrong_status",
        "The batch's dataset has been deleted, so its rows cannot be scored again.",
      );
    }
    return () => batches.reopenFailedShards(batch, starting(batch, context));
  }).then(shown);
}

export async function deleteBatch(context: AccountContext): Promise<Deleted> {
  const id = context.inUrl.batch_id ?? "";
  await control(context, (batch) => {
    if (batch.ended_at === null) throw wrongStatus("batch", batch.status, "Cancel it first.");
    return () => context.batches.update(batch, { status: "deleting", due_at: Date.now() });
  });
  await context.jobs.wake(id);
  return { id, deleted: true };
}
