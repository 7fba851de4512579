import { sigmoid } from "../../shared/arithmetic.ts";
import { aggregated, noSteps } from "../../shared/conversation/steps.ts";
import { failedResult, ResultError } from "../../shared/errors.ts";
import type { Result } from "../../shared/schemas/score.ts";
import type { ModelInfo } from "../../shared/schemas/scorer.ts";
import type { Input } from "../layouts/layout.ts";

type Reads = number[][];
type Scored = { score: number; steps?: number[]; details?: Result["details"] };

/** `outputs` has what the model gave at each read, and after it what a reference model gave. */
export function resultOf(input: Input, outputs: Reads[], settings: ModelInfo): Result {
  const isLikelihood = settings.log_probability || settings.implicit;
  if (settings.aggregate && input.stepEnds?.length === 0) return failedResult(noSteps());
  const { score, steps, details } = (isLikelihood ? summed : read)(input, outputs, settings);
  const unusable = [...outputs.flat(2), ...(steps ?? []), score].find((value) => !Number.isFinite(value));
  if (unusable !== undefined) {
    const message = `The model gave ${unusable} for this input. Its weights may be damaged, or overflow.`;
    return failedResult(new ResultError("non_finite_score", message));
  }
  return {
    score,
    error: null,
    ...(steps && { steps }),
    ...(settings.truncate && { truncated: input.passages.some(({ isTruncated }) => isTruncated) }),
    ...(details && { details }),
  };
}

function read(_: Input, [reads = []]: Reads[], settings: ModelInfo): Scored {
  const [first = []] = reads;
  const details = first.length > 1 ? { logits: settings.aggregate ? reads : first } : undefined;
  if (!settings.aggregate) return { score: readout(first, settings), details };
  const steps = reads.map((logits) => readout(logits, settings));
  return { score: aggregated(steps, settings.aggregate), steps, details };
}

/** The log-probability of the completion so far, or beta times its excess over a reference model's. */
function summed({ stepEnds = [] }: Input, outputs: Reads[], settings: ModelInfo): Scored {
  const [own = [], reference] = outputs.map((reads) => {
    const sums = [0];
    // Rounding can put a certain token's log-probability just above 0.
    for (const [logProbability = 0] of reads) sums.push((sums.at(-1) ?? 0) + Math.min(logProbability, 0));
    return sums;
  });
  const rewardAt = (tokens: number): number =>
    readout([(settings.implicit?.beta ?? 1) * ((own[tokens] ?? 0) - (reference?.[tokens] ?? 0))], settings);
  const tokens = own.length - 1;
  const steps = stepEnds.map(rewardAt);
  return {
    score: settings.aggregate ? aggregated(steps, settings.aggregate) : rewardAt(tokens),
    steps,
    details: { tokens, log_probability: own.at(-1), ...(reference && { reference_log_probability: reference.at(-1) }) },
  };
}

function readout(raw: number[], { normalize, activation, label, weights }: ModelInfo): number {
  const logits = normalize ? raw.map((logit) => (logit - normalize.mean) / normalize.std) : raw;
  function activated(logit: number): number {
    if (activation === "sigmoid") return sigmoid(logit);
    if (activation === "softmax") return 1 / logits.reduce((sum, other) => sum + Math.exp(other - logit), 0);
    return logit;
  }
  if (!weights) return activated(logits[label ?? 0] as number);
  return weights.reduce((sum, weight, index) => sum + (weight && weight * activated(logits[index] as number)), 0);
}
