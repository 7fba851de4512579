import { RequestError } from "../../shared/errors.ts";
import { formatCount } from "../../shared/limits.ts";
import type { AccountParts } from "../account/context.ts";
import type { BatchRecord } from "../batches/batch-records.ts";
import { checkerPassOf } from "../batches/planning.ts";
import { storedResults } from "../batches/results.ts";
import { batchBlobs } from "../jobs/blob-names.ts";

/** Once a checker has scored every row: a warning of what it gave no label, or a refusal if that is all. */
export async function reviewChecker(batch: BatchRecord, parts: AccountParts, signal: AbortSignal): Promise<string[]> {
  const pass = checkerPassOf(batch);
  if (pass === undefined) return [];
  const [last] = await parts.batches.pendingShards(batch.id, 1, "last");
  if (last?.pass === pass) return [];
  const { scored = 0, failed = 0 } = (await parts.batches.totals(batch.id))[pass] ?? {};
  if (failed === 0) return [];
  const call = { type: "summarise" as const, ...(await storedResults(batch, parts, pass)), scored };
  const { summary } = await parts.files.call(call, { reads: [batchBlobs(batch.id)] }, signal);
  const error = summary.errors.find(({ code }) => code !== "invalid_row");
  const cause = error ? ` In row ${error.first_row}: ${error.message}` : "";
  if (scored > 0) {
    const share = `${formatCount(failed)} of ${formatCount(scored + failed)} completions`;
    return [`The checker could not score ${share}, which have no label.${cause}`];
  }
  const message = `The checker could score no completion, so there are no labels.${cause}`;
  throw new RequestError("invalid_request", message, "task.checker");
}
