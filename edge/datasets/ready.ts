import { RequestError } from "../../shared/errors.ts";
import type { AccountContext } from "../account/context.ts";
import { kindOf } from "../batches/batch-records.ts";
import { wrongStatus } from "../jobs/refusals.ts";
import type { DatasetRecord } from "./dataset-records.ts";

/** A small file is read within these, so a script need not poll between its upload and its batch. */
const WAITS_MS = [50, 100, 200, 400, 800, 1600, 3200, 3200];

/** A dataset whose rows can be read, and which stays so until the request ends. */
export async function readyDataset(id: string, param: string, context: AccountContext): Promise<DatasetRecord> {
  const { datasets, transaction } = context;
  datasets.use(id, transaction);
  let record = await datasets.find(id, param);
  for (const waitMs of WAITS_MS) {
    if (record.status !== "processing") break;
    await scheduler.wait(waitMs);
    record = await datasets.find(id, param);
  }
  if (record.status === "ready") return record;
  throw wrongStatus("dataset", record.status, record.error?.message ?? "Wait until it is ready.");
}

/** The `dataset` of a request for a job. */
export async function datasetToScore(id: string, context: AccountContext): Promise<DatasetRecord> {
  const dataset = await readyDataset(id, "dataset", context);
  if (dataset.completions > 0) return dataset;
  throw new RequestError("invalid_request", "dataset: it has no rows yet.", "dataset");
}

/** Changes a dataset that no request is using, and that has no batch of the kind given. */
export function changeUnused<Done>(
  id: string,
  which: "unended" | "any",
  { datasets, batches, jobs }: AccountContext,
  write: (record: DatasetRecord) => Promise<Done>,
): Promise<Done> {
  async function unused(): Promise<DatasetRecord> {
    const [record, batch] = await Promise.all([datasets.find(id), batches.oneOf(id, which)]);
    const remedy = which === "any" ? "Delete it first" : "Cancel it, or wait for its end";
    if (batch) throw new RequestError("wrong_status", `The ${kindOf(batch)} ${batch.id} uses this dataset. ${remedy}.`);
    if (datasets.isInUse(id)) throw new RequestError("wrong_status", "Another request is using this dataset. Retry.");
    return record;
  }
  // Asked first too, so that a refusal does not interrupt its reading.
  return unused().then(() => jobs.change(id, async () => write(await unused())));
}
