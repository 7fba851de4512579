import { spansGroups } from "../../shared/advantages.ts";
import type { StoredResults } from "../../shared/file-protocol.ts";
import type { Exported } from "../../shared/schemas/batches.ts";
import type { RowRange } from "../../shared/schemas/jobs.ts";
import type { AccountParts } from "../account/context.ts";
import { linesHeaders } from "../http/json-lines.ts";
import { batchBlobs, shardBlobs } from "../jobs/blob-names.ts";
import { wrongStatus } from "../jobs/refusals.ts";
import { type BatchRecord, kindOf } from "./batch-records.ts";

export async function storedResults(
  batch: BatchRecord,
  { batches }: AccountParts,
  pass = 0,
  from?: number,
  end?: number,
): Promise<StoredResults> {
  const { advantage, spread, group_by } = batch;
  const shards = await batches.shardsWithin(batch.id, pass, from, end);
  return { shards, prefixes: shardBlobs(batch), is_scattered: group_by !== null, advantage, spread };
}

/** Adds the summary, and GDPO's figures over the whole batch, to one that is no longer being scored. */
export async function summarised(batch: BatchRecord, parts: AccountParts, signal: AbortSignal): Promise<BatchRecord> {
  if (batch.summary !== null || batch.groups === null) return batch;
  const [stored, [first]] = await Promise.all([storedResults(batch, parts), parts.batches.totals(batch.id)]);
  const call = { type: "summarise" as const, ...stored, scored: first?.scored ?? 0 };
  return { ...batch, ...(await parts.files.call(call, { reads: [batchBlobs(batch.id)] }, signal)) };
}

/** Until a batch has ended, only the rows before its first pending shard are final. With GDPO none is. */
export async function streamResults(
  given: BatchRecord,
  { from = 0, limit = given.rows, scorer: pass = 0 }: RowRange & { scorer?: number },
  parts: AccountParts,
  signal: AbortSignal,
): Promise<Response> {
  const isOverJob = spansGroups(given.advantage);
  const hasEnded = given.ended_at !== null;
  const batch = hasEnded && isOverJob ? await summarised(given, parts, signal) : given;
  const [pending] = hasEnded ? [] : await parts.batches.pendingShards(batch.id, 1, { pass });
  const finalRows = batch.groups === null || (isOverJob && !hasEnded) ? 0 : (pending?.first_row ?? batch.rows);
  const end = Math.min(from + limit, finalRows);
  if (end <= from) return new Response("", { headers: linesHeaders(0) });
  const stored = await storedResults(batch, parts, pass, from, end);
  const range = { from, limit: end - from };
  return parts.files.stream(
    { type: "results", ...stored, range },
    { reads: [batchBlobs(batch.id)] },
    { rows: range.limit },
  );
}

export async function exportResults(
  given: BatchRecord,
  output: string,
  parts: AccountParts,
  signal: AbortSignal,
): Promise<Exported> {
  if (given.groups === null) throw wrongStatus(kindOf(given), given.status, "It ended before it had any results.");
  const to = await parts.buckets.open(output, "output");
  const stored = await storedResults(await summarised(given, parts, signal), parts);
  return {
    output,
    ...(await parts.files.call({ type: "export", ...stored, to }, { reads: [batchBlobs(given.id)] }, signal)),
  };
}
