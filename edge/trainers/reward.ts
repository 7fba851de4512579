import { isTransient, RequestError } from "../../shared/errors.ts";
import type { Result } from "../../shared/schemas/score.ts";

declare global {
  interface JSON {
    rawJSON(text: string): unknown;
  }
}

/** A result's score, or the number that `on_error` states. These protocols have no way to say that there is none. */
export function rewardOf({ score, error }: Result, onError: string | undefined, param: string): number {
  if (score !== null) return score;
  if (onError !== undefined && onError !== "fail") return Number(onError);
  const message = `${param} has no score (${error?.code}). ${error?.message} To use a number instead, add on_error=NUMBER to the URL.`;
  // Some clients retry only a 5xx, and only these faults can pass.
  throw new RequestError(isTransient(error) ? "scoring_failed" : "unscorable", message, param);
}

/**
 * A number that is written with a decimal point. Python reads `1` as an int, a trainer makes a tensor of integers
 * from those, and PyTorch then refuses to take its mean.
 */
export function pythonFloat(value: number): number {
  return Number.isInteger(value) ? (JSON.rawJSON(value.toFixed(1)) as number) : value;
}
