import type { JudgeScorer, RubricScorer } from "../../shared/schemas/endpoint-scorers.ts";

/** Room for some Markdown, or an empty think block, before the yes or no. */
const PROBABILITY_TOKENS = 16;

/** A scorer's options with their defaults filled in, as its fingerprint covers them. */
function chatOptions(scorer: JudgeScorer | RubricScorer, endpointModel: string | null) {
  const logprobs = scorer.type === "judge" && scorer.mode === "yes_no" && scorer.logprobs !== false;
  const samples = scorer.samples ?? 1;
  return {
    model: scorer.model ?? endpointModel,
    instructions: scorer.instructions ?? undefined,
    reasoning: scorer.reasoning ?? "strip",
    logprobs,
    explain: scorer.explain ?? !logprobs,
    structured: scorer.structured ?? false,
    samples,
    min_samples: scorer.min_samples ?? samples,
    temperature: scorer.temperature ?? (samples > 1 ? 1 : 0),
    max_tokens: scorer.max_tokens ?? (logprobs ? PROBABILITY_TOKENS : undefined),
    extra_body: scorer.extra_body ?? undefined,
  };
}

export function judgeOptions(scorer: JudgeScorer, endpointModel: string | null) {
  const shared = { criteria: scorer.criteria ?? undefined, ...chatOptions(scorer, endpointModel) };
  if (scorer.mode === "yes_no") return { mode: "yes_no" as const, ...shared };
  if (scorer.mode === "pairwise")
    return { mode: "pairwise" as const, max_opponents: scorer.max_opponents ?? 8, ...shared };
  const scale = (scorer.scale ?? [1, 10]) as [number, number];
  return { mode: "rating" as const, scale, normalize: scorer.normalize ?? true, ...shared };
}

export function rubricOptions(scorer: RubricScorer, endpointModel: string | null) {
  return {
    criteria: scorer.criteria ?? undefined,
    factors_at: scorer.factors_at ?? "rubric_factors",
    ...chatOptions(scorer, endpointModel),
  };
}

export type ChatOptions = ReturnType<typeof chatOptions>;
export type JudgeOptions<Mode extends string> = Extract<ReturnType<typeof judgeOptions>, { mode: Mode }>;
export type RubricOptions = ReturnType<typeof rubricOptions>;
