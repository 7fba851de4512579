// The most that a group can be charged for, from its text alone. A charge never exceeds its hold, so a bound that
// is too low costs the operator and not the customer.
import { valueAt } from "../path.ts";
import type { EndpointScorer } from "../schemas/endpoint-scorers.ts";
import type { Completion, Group } from "../schemas/group.ts";
import type { Model } from "../schemas/models.ts";
import { type ModelScorer, purposeOf } from "../schemas/scorer.ts";

/** What a template adds that is in no text: a default system prompt, a verifier's question, the frame of tools. */
const TEMPLATE_TOKENS = 512;
/** Some formats make each step a turn of its own. */
const TOKENS_A_STEP = 16;
const MAX_CRITERIA = 64;

const encoder = new TextEncoder();
const textOf = (value: unknown): string => (typeof value === "string" ? value : (JSON.stringify(value) ?? ""));
const bytesOf = (value: unknown): number => (value == null ? 0 : encoder.encode(textOf(value)).length);

/** A token has at least one byte. */
export function mostTokens(scorer: ModelScorer, model: Model, group: Group): number {
  const template = bytesOf(scorer.verifier) + bytesOf(model.description) + TEMPLATE_TOKENS;
  const shared = template + bytesOf(group.prompt) + bytesOf(group.tools) + bytesOf(group.reference);
  const limit = Math.min(model.max_tokens, scorer.max_tokens ?? Infinity);
  const mayReadSteps = model.format !== "classifier" || purposeOf(scorer) === "likelihood";
  let tokens = 0;
  for (const completion of group.completions) {
    const own = bytesOf(completion) + (mayReadSteps ? TOKENS_A_STEP * mostSteps(completion, scorer) : 0);
    // Where a template rewrites earlier turns, each assistant turn is read in a pass of its own.
    tokens += Math.min(shared + own, limit) * (mayReadSteps ? assistantTurns(completion) : 1);
  }
  return tokens;
}

function mostSteps(completion: Completion, { split }: ModelScorer): number {
  const steps = valueAt(completion, "steps");
  if (Array.isArray(steps)) return steps.length;
  const separator = JSON.stringify(typeof split === "object" && split ? split.separator : "\n").slice(1, -1);
  const text = JSON.stringify(completion);
  return 1 + (text.length - text.replaceAll(separator, "").length) / separator.length;
}

function assistantTurns(completion: Completion): number {
  const messages = typeof completion === "string" ? [] : Array.isArray(completion) ? completion : completion.messages;
  return messages?.filter(({ role }) => role === "assistant").length || 1;
}

export function mostEndpointCalls(scorer: EndpointScorer, { completions, reference }: Group): number {
  if (scorer.type === "remote") return completions.length;
  const samples = completions.length * (scorer.samples ?? 1);
  if (scorer.type === "judge") {
    return scorer.mode === "pairwise" ? samples * Math.min(completions.length - 1, scorer.max_opponents ?? 8) : samples;
  }
  const criteria = scorer.criteria ?? valueAt(reference, "criteria") ?? reference;
  return samples * (Array.isArray(criteria) ? criteria.length : MAX_CRITERIA);
}
