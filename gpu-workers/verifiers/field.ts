import { fieldsOf } from "../../shared/conversation/turns.ts";
import { failedResult, ResultError } from "../../shared/errors.ts";
import { valueAt } from "../../shared/path.ts";
import type { Completion } from "../../shared/schemas/group.ts";
import type { Result } from "../../shared/schemas/score.ts";
import type { OptionsOf } from "../../shared/schemas/verifiers/table.ts";
import { excerpt } from "./verifier.ts";

/** The value is the trainer's and not the policy's, so a missing one is a failure and not a wrong answer. */
export function readField({ path, pass_threshold }: OptionsOf<"field">, completion: Completion): Result {
  const { metadata } = fieldsOf(completion);
  const value = valueAt(metadata, path) ?? valueAt({ metadata }, path);
  const isNumeric = typeof value === "number" || typeof value === "boolean";
  const score =
    isNumeric || (typeof value === "string" && /^[+-]?[\d.]+(e[+-]?\d+)?$/i.test(value)) ? Number(value) : Number.NaN;
  if (!Number.isFinite(score)) {
    const found = value == null ? "nothing" : excerpt(JSON.stringify(value), 60);
    const message = `The completion's metadata has ${found} at ${path}. Send it as {"text", "metadata"} with a number there.`;
    return failedResult(new ResultError("invalid_completion", message));
  }
  const passed = score >= pass_threshold;
  return {
    score,
    error: null,
    passed,
    details: { answer: value, ...(!passed && { reason: `It is below ${pass_threshold}.` }) },
  };
}
