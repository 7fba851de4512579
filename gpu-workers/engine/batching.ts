import type { Lead } from "../inference/protocol.ts";
import { BATCH_CELLS, BATCH_KEYS, BATCH_TOKENS } from "./model.ts";
import type { Stretch } from "./packing.ts";
import type { Task } from "./task-queue.ts";

/** The first task of a batch that has this one's prompt, whichever request it came in, and how far they agree. */
export function leadIn(batch: Stretch[], { job, tokens, promptKey }: Task): Lead | undefined {
  if (!job.model.isCausal || job.skipsCache) return undefined;
  const index = batch.findIndex(({ task, lead }) => !lead && task.promptKey === promptKey);
  const theirs = batch[index]?.task.tokens ?? [];
  let sharedTokens = 0;
  // A follower keeps at least its last token.
  while (sharedTokens < tokens.length - 1 && theirs[sharedTokens] === tokens[sharedTokens]) sharedTokens++;
  return sharedTokens > 0 ? { index, sharedTokens } : undefined;
}

/** Whether whole sequences are within a batch's budget. Leads and followers are each padded to their longest. */
export function fitsBatch(batch: Stretch[]): boolean {
  let [tokens, keys, cells] = [0, 0, 0];
  for (const side of [batch.filter(({ lead }) => !lead), batch.filter(({ lead }) => lead)]) {
    const own = side.map(({ end, lead }) => end - (lead?.sharedTokens ?? 0));
    const sideKeys = side.length * Math.max(0, ...side.map(({ end }) => end));
    tokens += own.reduce((sum, count) => sum + count, 0);
    keys += sideKeys;
    cells += sideKeys * Math.max(0, ...own);
  }
  return tokens <= BATCH_TOKENS && keys <= BATCH_KEYS && cells <= BATCH_CELLS;
}
