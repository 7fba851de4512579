import type { FileAnswers, PlanCall } from "../../shared/file-protocol.ts";
import type { ScorerObject } from "../../shared/schemas/scorer.ts";
import type { AccountParts } from "../account/context.ts";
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

/** Has a worker group the pinned rows. Without `to` it is a rehearsal. */
export async function planRows(
  { dataset_id, rows, pins }: Pick<BatchRecord, "dataset_id" | "rows" | "pins">,
  to: PlanCall["to"],
  { datasets, files }: AccountParts,
  signal: AbortSignal,
): Promise<FileAnswers["plan"]> {
  const { mapping, grouping, shard } = pins;
  const stored = { files: await datasets.files(dataset_id, pins.files), mapping };
  const reach = { reads: [fileBlobs(dataset_id)], writes: Object.values(to ?? {}) };
  return files.call({ type: "plan", ...stored, rows, grouping, shard, to }, reach, signal);
}
