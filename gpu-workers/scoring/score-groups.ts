import { createHash } from "node:crypto";
import { failedResult, ResultError } from "../../shared/errors.ts";
import type { Result } from "../../shared/schemas/score.ts";
import type { ModelInfo } from "../../shared/schemas/scorer.ts";
import type { Answers, ScoreCall } from "../../shared/worker-protocol.ts";
import { sha256 } from "../checkpoint/digest.ts";
import type { Engine, Outcome } from "../engine/engine.ts";
import type { EngineModel } from "../engine/model.ts";
import type { Sequence } from "../engine/task-queue.ts";
import type { Input, Layout, Passage } from "../layouts/layout.ts";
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
  inputTokens: number;
  cachedTokens: number;
}

/** Token ids are made a slice at a time, since a long prompt with thousands of completions is gigabytes of them. */
const SLICE_TOKENS = 2 ** 16;

export async function scoreGroups(
  { account, groups }: Pick<ScoreCall, "account" | "groups">,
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

  const entries: (string | ResultError)[] = [];
  for (const group of groups) {
    if (sliceTokens >= SLICE_TOKENS) await runSlice();
    const promptKey = sha256(JSON.stringify(group.prompt));
    for await (const input of inputsOf(group, layout, vocabularySize)) {
      signal.throwIfAborted();
      if (input instanceof ResultError) {
        entries.push(input);
        continue;
      }
      const key = hashOf(input);
      entries.push(key);
      if (scored.has(key) || slice.has(key)) continue;
      // The text is not needed again, and with `truncate` it can be far longer than its tokens.
      for (const passage of input.passages) passage.text = "";
      slice.set(key, { input, promptKey });
      sliceTokens += tokensOf(input);
      // Slices end between groups, unless one group is far larger than a slice.
      if (sliceTokens >= 8 * SLICE_TOKENS) await runSlice();
    }
  }
  await runSlice();

  const usage = { input_tokens: 0, cached_tokens: 0 };
  const counted = new Set<string>();
  const results = entries.map((entry): Result => {
    if (entry instanceof ResultError) return failedResult(entry);
    const { result, inputTokens, cachedTokens } = scored.get(entry) as Scored;
    if (result.error) return result;
    usage.input_tokens += inputTokens;
    usage.cached_tokens += counted.has(entry) ? inputTokens : cachedTokens;
    counted.add(entry);
    return result;
  });
  return {
    scorer: settings,
    results: groups.map(({ completions }) => results.splice(0, completions.length)),
    ...usage,
  };
}

/** A causal model need not compute the tokens after its last read. */
function sequenceOf({ tokens, types, reads, asked }: Passage, promptKey: string, { isCausal }: EngineModel): Sequence {
  const end = isCausal ? (reads.at(-1) ?? 0) + 1 : tokens.length;
  return { tokens: tokens.subarray(0, end), types: types.subarray(0, end), reads, asked, promptKey };
}

function scoredOf(input: Input, outcomes: Outcome[][], settings: ModelInfo): Scored {
  const failure = outcomes.flat().find((outcome) => outcome instanceof ResultError);
  if (failure) return { result: failedResult(failure), inputTokens: 0, cachedTokens: 0 };
  const done = outcomes as Exclude<Outcome, ResultError>[][];
  const outputs = done.map((ofModel) => ofModel.flatMap(({ logits }) => logits.map((read) => [...read])));
  return {
    result: resultOf(input, outputs, settings),
    inputTokens: outcomes.length * tokensOf(input),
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
