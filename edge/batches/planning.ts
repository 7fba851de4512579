import { checkerOf } from "../../shared/evaluations/tasks.ts";
import type { FileAnswers, PlanCall } from "../../shared/file-protocol.ts";
import type { ScorerInfo, ScorerObject } from "../../shared/schemas/scorer.ts";
import type { AccountParts } from "../account/context.ts";
import type { Pass } from "../db/job-tables.ts";
import { fileBlobs } from "../jobs/blob-names.ts";
import type { BatchRecord } from "./batch-records.ts";

/** So that even a small batch shows progress, and keeps most of what its credit can buy. */
const LEAST_SHARDS = 32;
const LEAST_COMPLETIONS = 8;

/** A shard is what a crash loses, and what a commit is spread over: small for slow scorers, and large for quick ones. */
export function shardSizeFor(types: Set<ScorerObject["type"]>, completions: number): PlanCall["shard"] {
  const isSlow = types.has("model") || types.has("code");
  const callsOut = types.has("judge") || types.has("rubric") || types.has("remote");
  const [most, kib] = isSlow ? [32, 64] : callsOut ? [128, 512] : [2048, 1024];
  const wanted = Math.max(LEAST_COMPLETIONS, Math.ceil(completions / LEAST_SHARDS));
  return { completions: Math.min(most, wanted), bytes: kib * 1024 };
}

type Pinned = Pick<BatchRecord, "dataset_id" | "rows" | "pins" | "scorer" | "task">;

/** A batch has one pass, and an evaluation one for each of its scorers. */
export function passesOf({ pins, scorer }: Pick<Pinned, "pins" | "scorer">): (Pass & { scorer: ScorerInfo })[] {
  const { request, grouping, shard, others = [] } = pins;
  return [{ request, grouping, shard, scorer }, ...others];
}

/** A checker's pass is the last. */
export function checkerPassOf({ pins, task }: Pick<Pinned, "pins" | "task">): number | undefined {
  return task !== null && checkerOf(task) !== undefined ? pins.others?.length : undefined;
}

export function isChecker(batch: Pick<Pinned, "pins" | "task">, pass: number | undefined): boolean {
  return pass !== undefined && pass === checkerPassOf(batch);
}

/** Has a worker group the pinned rows for one pass. Without `to` it is a rehearsal. */
export async function planRows(
  batch: Pinned,
  pass: number,
  { to, first_shard }: Pick<PlanCall, "to" | "first_shard">,
  { datasets, files }: AccountParts,
  signal: AbortSignal,
): Promise<FileAnswers["plan"]> {
  const { dataset_id, rows, pins, task } = batch;
  const { mapping, completion_metadata = {} } = pins;
  const { grouping, shard } = passesOf(batch)[pass] as Pass;
  const stored = { files: await datasets.files(dataset_id, pins.files), mapping };
  const evaluation = task ? { task, completion_metadata, is_checker: isChecker(batch, pass) } : undefined;
  const reach = { reads: [fileBlobs(dataset_id)], writes: Object.values(to ?? {}) };
  return files.call({ type: "plan", ...stored, rows, grouping, shard, to, first_shard, evaluation }, reach, signal);
}
