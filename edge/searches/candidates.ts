// What a search reads from a candidate and from its results.
import { completionContent, fieldsOf } from "../../shared/conversation/turns.ts";
import { RequestError } from "../../shared/errors.ts";
import { fingerprintOf } from "../../shared/fingerprint.ts";
import { valueAt } from "../../shared/path.ts";
import type { Completion } from "../../shared/schemas/group.ts";
import type { Result } from "../../shared/schemas/score.ts";
import type { SearchPins, SearchSettings, StoredVerdict } from "./stored.ts";

const KEPT_CHARACTERS = 300;

/** Equal for two candidates that the verifier cannot tell apart. Whether one was cut off can change its answer. */
export async function identityOf(completion: Completion, reads: SearchPins["verifier_reads"]): Promise<string> {
  const { finish_reason, token_count, steps, metadata } = fieldsOf(completion);
  const { logprob, ...others } = metadata ?? {};
  const read =
    reads === "content"
      ? []
      : reads === "all"
        ? [finish_reason, token_count, others]
        : [valueAt(metadata, reads.path), valueAt({ metadata }, reads.path)];
  return (await fingerprintOf([completionContent(completion), steps, finish_reason === "length", read])).slice(0, 24);
}

export function logprobOf(completion: Completion): number | undefined {
  const logprob = fieldsOf(completion).metadata?.logprob;
  return typeof logprob === "number" ? logprob : undefined;
}

export function refuseMissingLogprobs(candidates: Completion[], param: string): void {
  const index = candidates.findIndex((candidate) => logprobOf(candidate) === undefined);
  if (index === -1) return;
  const place = `${param}[${index}]`;
  const remedy = "Give each candidate's summed log-probability as its metadata.logprob";
  throw new RequestError("invalid_request", `${place}: a choice by surprisal needs a number. ${remedy}.`, place);
}

/** A generator's completion is shown as its text, or its messages. */
export function shownCompletion(completion: Completion, { source }: SearchSettings): Completion {
  return source === "generator" ? completionContent(completion) : completion;
}

export function shortened(text: string): string {
  return text.length > KEPT_CHARACTERS ? `${text.slice(0, KEPT_CHARACTERS).toWellFormed()}…` : text;
}

export function shortError(error: Result["error"]): Result["error"] {
  return error && { ...error, message: shortened(error.message) };
}

export function needsThreshold(): RequestError {
  const message = "The verifier gives scores, but no `passed`. Set pass_threshold to the least score that passes.";
  return new RequestError("invalid_request", message, "pass_threshold");
}

export function verdictOf(result: Result, threshold: number | null): Omit<StoredVerdict, "prompt" | "index"> {
  const { score, error, details } = result;
  if (score === null) return { passed: null, score, error: shortError(error) };
  const passed = threshold === null ? result.passed : score >= threshold;
  if (passed === undefined) throw needsThreshold();
  return {
    passed,
    score,
    error: null,
    ...(typeof details?.reason === "string" && { reason: shortened(details.reason) }),
  };
}
