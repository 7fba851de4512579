import { createHash } from "node:crypto";
import { failedResult, ResultError } from "../../shared/errors.ts";
import type { Counts } from "../../shared/schemas/counts.ts";
import type { Result } from "../../shared/schemas/score.ts";
import type { ModelInfo } from "../../shared/schemas/scorer.ts";
import type { Answers, ScoreCall } from "../../shared/worker-protocol.ts";
import { sha256 } from "../checkpoint/digest.ts";
import type { Engine, Outcome } from "../engine/engine.ts";
import type { EngineModel } from "../engine/model.ts";
import type { Sequence } from "../engine/task-queue.ts";
import type { Input, Layout, Passage } from "../layouts/layout.ts";
import { GroupPrefixes } from "./group-prefixes.ts";
import { inputsOf } from "./inputs.ts";
import { resultOf } from "./result.ts";

/** A scorer, ready to run. */
export interface Scoring {
  settings: ModelInfo;
  layout: Layout;
  /** Each is given every input: the model, then any reference model. */
  models: EngineModel[];
  vocabularySize: number;
}

interface Scored {
  result: Result;
  cachedTokens: number;
}

/** A completion that has an input. */
interface Entry {
  key: string;
  inputTokens: number;
  sharedTokens: number | undefined;
}

/** Token ids are made a slice at a time, since a long prompt with thousands of completions is gigabytes of them. */
const SLICE_TOKENS = 2 ** 16;

export async function scoreGroups(
  { account, groups, counts_within_group, is_dry_run }: ScoreCall,
  { settings, layout, models, vocabularySize }: Scoring,
  engine: Engine,
  signal: AbortSignal,
): Promise<Answers["score"]> {
  // Both are by a hash of the input, so that identical completions are computed once.
  const scored = new Map<string, Scored>();
  const slice = new Map<string, { input: Input; promptKey: string }>();
  let sliceTokens = 0;
  async function runSlice(): Promise<void> {
    const outcomes: Outcome[][] = [];
    // One model after the other, so that two which do not fit together need not take turns loading.
    for (const model of models) {
      const sequences = [...slice.values()].flatMap(({ input, promptKey }) =>
        input.passages.map((passage) => sequenceOf(passage, promptKey, model)),
      );
      outcomes.push(await engine.run(model, account, sequences, signal));
    }
    for (const [key, { input }] of slice) {
      const own = outcomes.map((all) => all.splice(0, input.passages.length));
      scored.set(key, scoredOf(input, own, settings));
    }
    slice.clear();
    sliceTokens = 0;
  }

  const entries: (Entry | ResultError)[] = [];
  for (const group of groups) {
    if (sliceTokens >= SLICE_TOKENS) await runSlice();
    const promptKey = sha256(JSON.stringify(group.prompt));
    const prefixes = counts_within_group || is_dry_run ? new GroupPrefixes() : undefined;
    for await (const input of inputsOf(group, layout, vocabularySize)) {
      signal.throwIfAborted();
      if (input instanceof ResultError) {
        entries.push(input);
        continue;
      }
      const key = hashOf(input);
      const sharedTokens = prefixes && models.length * prefixes.add(input, models[0]?.isCausal ?? false);
      entries.push({ key, inputTokens: models.length * tokensOf(input), sharedTokens });
      if (is_dry_run || scored.has(key) || slice.has(key)) continue;
      // The text is not needed again, and with `truncate` it can be far longer than its tokens.
      for (const passage of input.passages) passage.text = "";
      slice.set(key, { input, promptKey });
      sliceTokens += tokensOf(input);
      // Slices end between groups, unless one group is far larger than a slice.
      if (sliceTokens >= 8 * SLICE_TOKENS) await runSlice();
    }
  }
  if (!is_dry_run) await runSlice();

  const counted = new Set<string>();
  const counts = entries.map((entry): Partial<Counts> => {
    if (entry instanceof ResultError) return {};
    const { key, inputTokens, sharedTokens } = entry;
    const found = counted.has(key) ? inputTokens : scored.get(key)?.cachedTokens;
    counted.add(key);
    return { input_tokens: inputTokens, cached_tokens: sharedTokens ?? found ?? 0 };
  });
  const results = (is_dry_run ? [] : entries).map((entry) =>
    entry instanceof ResultError ? failedResult(entry) : (scored.get(entry.key) as Scored).result,
  );
  const byGroup = <Item>(all: Item[]): Item[][] => groups.map(({ completions }) => all.splice(0, completions.length));
  return { scorer: settings, results: byGroup(results), counts: byGroup(counts) };
}

/** A causal model need not compute the tokens after its last read. */
function sequenceOf({ tokens, types, reads, asked }: Passage, promptKey: string, { isCausal }: EngineModel): Sequence {
  const end = isCausal ? (reads.at(-1) ?? 0) + 1 : tokens.length;
  return { tokens: tokens.subarray(0, end), types: types.subarray(0, end), reads, asked, promptKey };
}

function scoredOf(input: Input, outcomes: Outcome[][], settings: ModelInfo): Scored {
  const failure = outcomes.flat().find((outcome) => outcome instanceof ResultError);
  if (failure) return { result: failedResult(failure), cachedTokens: 0 };
  const done = outcomes as Exclude<Outcome, ResultError>[][];
  const outputs = done.map((ofModel) => ofModel.flatMap(({ logits }) => logits.map((read) => [...read])));
  return {
    result: resultOf(input, outputs, settings),
    cachedTokens: done.flat().reduce((sum, { cachedTokens }) => sum + cachedTokens, 0),
  };
}

function tokensOf({ passages }: Input): number {
  return passages.reduce((sum, { tokens }) => sum + tokens.length, 0);
}

function hashOf({ passages, stepEnds }: Input): string {
  const hash = createHash("sha256").update(`${stepEnds}`);
  for (const { tokens, types, reads, isTruncated } of passages) {
    hash.update(`/${tokens.length}/${reads}/${isTruncated}/`).update(tokens).update(types);
  }
  return hash.digest("base64");
}
