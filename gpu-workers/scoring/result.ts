import { failedResult, ResultError } from "../../shared/errors.ts";
import type { Result } from "../../shared/schemas/score.ts";
import type { ScorerInfo } from "../../shared/schemas/scorer.ts";

export function resultOf(output: Float32Array, isTruncated: boolean, settings: ScorerInfo): Result {
  const logits = [...output];
  const unusable = logits.find((logit) => !Number.isFinite(logit));
  if (unusable !== undefined) {
    const message = `The model gave ${unusable} for this input. Its weights may be damaged, or overflow.`;
    return failedResult(new ResultError("non_finite_score", message));
  }
  return {
    score: activated(logits, settings),
    error: null,
    ...(settings.truncate && { truncated: isTruncated }),
    ...(logits.length > 1 && { details: { logits } }),
  };
}

function activated(logits: number[], { activation, label }: ScorerInfo): number {
  const logit = logits[label] as number;
  if (activation === "sigmoid") return 1 / (1 + Math.exp(-logit));
  if (activation === "softmax") return 1 / logits.reduce((sum, other) => sum + Math.exp(other - logit), 0);
  return logit;
}
