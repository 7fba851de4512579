import {
  countTurns,
  readExchange,
  readRollout,
  withoutLeadingDelimiters,
  withoutTrailingDelimiters,
} from "../../shared/conversation/markup.ts";
import { opensReasoning, readReasoning } from "../../shared/conversation/reasoning.ts";
import { promptTurns } from "../../shared/conversation/turns.ts";
import { failedResult, RequestError, ResultError } from "../../shared/errors.ts";
import { formatCount } from "../../shared/limits.ts";
import { UNCOUNTED } from "../../shared/recipes/group-run.ts";
import type { Group } from "../../shared/schemas/group.ts";
import type { Result } from "../../shared/schemas/score.ts";
import type { ModelScorer, ScorerInfo, ScorerObject } from "../../shared/schemas/scorer.ts";
import type { RewardQuery } from "../../shared/schemas/trainers.ts";
import type { AccountContext } from "../account/context.ts";
import { scorerObjectOf } from "../scoring/planner.ts";
import { score } from "../scoring/score.ts";
import { isOn, scorerIn } from "./query.ts";

/** A turn takes many times the memory of its header, and text escapes the limit on a body's JSON values. */
const MAX_TURNS = 200_000;

/** One response of the policy's, as it decoded it. */
export interface Sample {
  prompt: Group["prompt"];
  response: string;
  label: unknown;
  /** Whether markup in the response is an environment's. Otherwise it is the policy's, and stays text. */
  hasTurns?: boolean;
}

export interface ScoredSamples {
  scorer: ScorerObject;
  settings: ScorerInfo;
  results: Result[];
}

export function refuseManyTurns(texts: unknown[]): void {
  const turns = texts.reduce<number>((sum, text) => sum + (typeof text === "string" ? countTurns(text) : 0), 0);
  if (turns <= MAX_TURNS) return;
  const message = `The request's texts have over ${formatCount(MAX_TURNS)} turns of chat markup. Send fewer at once.`;
  throw new RequestError("limit_exceeded", message);
}

/** Scores each sample as a group of one. A sample that could not be read keeps its place, as a failed result. */
export async function scoreSamples(
  samples: (Sample | ResultError)[],
  query: RewardQuery & { values: Record<string, unknown> },
  context: AccountContext,
): Promise<ScoredSamples> {
  const named = scorerIn(query.scorer);
  const scorer = await scorerObjectOf(named, context);
  const isRaw = scorer.type === "model" && scorer.format === "raw";
  const groups = samples.flatMap((sample) => (sample instanceof ResultError ? [] : groupOf(sample, isRaw)));
  // "rendered" joins what the prompt began to the response, and refuses markup that could not be read back.
  const adapt = (model: ModelScorer): ModelScorer => ({
    ...model,
    format: model.format === "raw" ? "raw" : "rendered",
    truncate: isOn(query.truncate) ?? model.truncate,
  });
  const request = { scorer: named, groups, params: query.values, expect_fingerprint: query.expect_fingerprint };
  const answer = await score(request, { ...context, forModels: { adapt } }, false);
  const scored = answer.groups.flatMap(({ results }) => results).values();
  const results = samples.map((sample) =>
    sample instanceof ResultError ? failedResult(sample) : (scored.next().value as Result),
  );
  // No sample here has a count, so on_error would stand in for the rewards of a whole run.
  if (results.some(({ error }) => error?.code === "formula_failed" && error.message.includes(UNCOUNTED))) {
    const message = 'The formula uses tokens, and this route is sent no counts. Name a "tokenizer" in the recipe.';
    throw new RequestError("invalid_request", message, "scorer");
  }
  return { scorer, settings: answer.scorer, results };
}

/** The completion is the response alone. What the prompt began of the answer stays in the prompt, as its last turn. */
function groupOf({ prompt, response, label, hasTurns }: Sample, isRaw: boolean): Group {
  const reference = label ?? undefined;
  const exchange = typeof prompt === "string" && !isRaw ? readExchange(prompt, response) : undefined;
  const plain = typeof prompt === "string" && !isRaw ? withoutLeadingDelimiters(prompt) : prompt;
  const rollout =
    hasTurns && !isRaw ? readRollout(prompt, exchange ? exchange.begun + exchange.response : response) : [];
  if (rollout.length > 1) {
    const turns = exchange?.turns ?? (typeof plain === "string" ? promptTurns(plain) : plain);
    return { prompt: turns, completions: [rollout], reference };
  }
  if (!exchange) return { prompt: plain, completions: [withoutTrailingDelimiters(response)], reference };
  // Scorers see that reasoning is open by a tag at the prompt's very end, so any thoughts after the tag move over.
  const { turns, begun } = exchange;
  const isMidThought = !opensReasoning(begun) && readReasoning(begun, false).isUnclosed;
  const tag = isMidThought ? [...begun.matchAll(/<(think|thinking|reasoning)>|\[THINK\]/g)].at(-1) : undefined;
  const kept = tag ? tag.index + tag[0].length : begun.length;
  return {
    prompt: begun === "" && turns.length > 0 ? turns : [...turns, { role: "assistant", content: begun.slice(0, kept) }],
    completions: [begun.slice(kept) + exchange.response],
    reference,
  };
}
