import { createHash } from "node:crypto";
import { failedResult, ResultError } from "../../shared/errors.ts";
import type { Result } from "../../shared/schemas/score.ts";
import type { ScorerInfo } from "../../shared/schemas/scorer.ts";
import type { Answers, ScoreCall } from "../../shared/worker-protocol.ts";
import type { Engine, Outcome } from "../engine/engine.ts";
import type { Sequence } from "../engine/task-queue.ts";
import type { OpenModel } from "./model-store.ts";
import { resultOf } from "./result.ts";
import { sequencesOf } from "./sequences.ts";

/** Token ids are made a slice at a time, since a long prompt with thousands of completions is gigabytes of them. */
const SLICE_TOKENS = 2 ** 16;

export async function scoreGroups(
  { account, groups }: Pick<ScoreCall, "account" | "groups">,
  model: OpenModel,
  settings: ScorerInfo,
  engine: Engine,
  signal: AbortSignal,
): Promise<Answers["score"]> {
  // Both are by a hash of the token ids, so that identical completions are computed once.
  const outcomes = new Map<string, Outcome>();
  const slice = new Map<string, Sequence>();
  let sliceTokens = 0;
  async function runSlice(): Promise<void> {
    const keys = [...slice.keys()];
    const computed = await engine.run(model.engineModel, account, [...slice.values()], signal);
    for (const [index, key] of keys.entries()) outcomes.set(key, computed[index] as Outcome);
    slice.clear();
    sliceTokens = 0;
  }

  const entries: ({ key: string; inputTokens: number; isTruncated: boolean } | ResultError)[] = [];
  for (const group of groups) {
    if (sliceTokens >= SLICE_TOKENS) await runSlice();
    for await (const prepared of sequencesOf(group, model, settings)) {
      signal.throwIfAborted();
      if (prepared instanceof ResultError) {
        entries.push(prepared);
        continue;
      }
      const { sequence, inputTokens, isTruncated } = prepared;
      const key = createHash("sha256").update(sequence.tokens).update(sequence.types).digest("base64");
      entries.push({ key, inputTokens, isTruncated });
      if (outcomes.has(key) || slice.has(key)) continue;
      slice.set(key, sequence);
      sliceTokens += sequence.tokens.length;
      // Slices end between groups, unless one group is far larger than a slice.
      if (sliceTokens >= 8 * SLICE_TOKENS) await runSlice();
    }
  }
  await runSlice();

  const usage = { input_tokens: 0, cached_tokens: 0 };
  const counted = new Set<string>();
  const results = entries.map((entry): Result => {
    if (entry instanceof ResultError) return failedResult(entry);
    const outcome = outcomes.get(entry.key) as Outcome;
    if (outcome instanceof ResultError) return failedResult(outcome);
    const result = resultOf(outcome.logits[0] as Float32Array, entry.isTruncated, settings);
    if (result.error) return result;
    usage.input_tokens += entry.inputTokens;
    usage.cached_tokens += counted.has(entry.key) ? entry.inputTokens : outcome.cachedTokens;
    counted.add(entry.key);
    return result;
  });
  return {
    scorer: settings,
    results: groups.map(({ completions }) => results.splice(0, completions.length)),
    ...usage,
  };
}
