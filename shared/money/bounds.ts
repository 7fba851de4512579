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

interface Measures {
  contextBytes: number;
  completions: { bytes: number; steps: number | undefined; lines: number; turns: number }[];
}

/** By a group's completions, which every component of a recipe is given. */
const measured = new WeakMap<Completion[], Measures>();

function measuresOf({ prompt, tools, completions }: Group): Measures {
  const measures = measured.get(completions) ?? {
    contextBytes: bytesOf(prompt) + bytesOf(tools),
    completions: completions.map((completion) => {
      const text = JSON.stringify(completion);
      const lines = 1 + (text.length - text.replaceAll("\\n", "").length) / 2;
      const steps = (valueAt(completion, "steps") as string[] | null | undefined)?.length;
      return { bytes: bytesOf(text), steps, lines, turns: assistantTurns(completion) };
    }),
  };
  measured.set(completions, measures);
  return measures;
}

/** A token has at least one byte. */
export function mostTokens(scorer: ModelScorer, model: Model, group: Group): number {
  const templates = textOf(scorer.verifier) + textOf(model.description);
  // Each placeholder of a user's template may repeat the same text.
  const copies = Math.max(1, templates.split("{{").length - 1);
  const fixed = bytesOf(templates) + TEMPLATE_TOKENS;
  const limit = Math.min(model.max_tokens, scorer.max_tokens ?? Infinity);
  const mayReadSteps = model.format !== "classifier" || purposeOf(scorer) === "likelihood";
  const separator = typeof scorer.split === "object" && scorer.split?.separator;
  const { contextBytes, completions } = measuresOf(group);
  const sharedBytes = contextBytes + (purposeOf(scorer) === "verifier" || mayReadSteps ? bytesOf(group.reference) : 0);
  let tokens = 0;
  for (const { bytes, steps, lines, turns } of completions) {
    const mostSteps = mayReadSteps ? (steps ?? (separator ? Math.ceil(bytes / separator.length) : lines)) : 0;
    const pass = Math.min(fixed + copies * (sharedBytes + bytes) + TOKENS_A_STEP * mostSteps, limit);
    // Where a template rewrites earlier turns, each assistant turn is read in a pass of its own.
    tokens += pass * (mayReadSteps ? turns : 1);
  }
  return tokens;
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
