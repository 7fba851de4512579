import type { Result } from "./schemas/score.ts";

/** Every way that a whole request can fail. The API's reference page is generated from this table. */
export const REQUEST_ERRORS = {
  invalid_json: { status: 400, meaning: "The body is not JSON in UTF-8." },
  invalid_request: { status: 400, meaning: "A field is missing, unknown or of the wrong form; `param` names it." },
  invalid_signature: { status: 400, meaning: "A webhook's signature is missing, wrong or too old." },
  unauthorized: { status: 401, meaning: "The key is missing, unknown, revoked or expired." },
  insufficient_credit: { status: 402, meaning: "The account's credit does not cover the request's hold." },
  spending_cap_reached: { status: 402, meaning: "What is left of the key's cap does not cover the request's hold." },
  max_cost_reached: { status: 402, meaning: "A batch pauses with this when its `max_cost_micros` would be passed." },
  forbidden: { status: 403, meaning: "Only the operator can do this, or a key with a wider scope." },
  account_suspended: { status: 403, meaning: "The operator has suspended the account." },
  not_found: { status: 404, meaning: "There is no such route, or nothing of that name." },
  model_not_found: { status: 404, meaning: "The model, revision or folder does not exist, or is private or gated." },
  method_not_allowed: { status: 405, meaning: "The route exists, but not for this method." },
  fingerprint_mismatch: { status: 409, meaning: "The scorer's fingerprint is not `expect_fingerprint`." },
  model_changed: { status: 409, meaning: "The model's files are not those recorded at its first use." },
  idempotency_conflict: { status: 409, meaning: "The `Idempotency-Key` or reference was used for another request." },
  wrong_status: { status: 409, meaning: "The dataset or job is in use, or is not in a status that allows this." },
  payment_not_credited: { status: 409, meaning: "A payment is not in the platform's currency. Credit it by hand." },
  limit_exceeded: { status: 413, meaning: "The request is past a limit, which the message gives." },
  model_unsupported: { status: 422, meaning: "The checkpoint cannot be run faithfully; the message names the part." },
  model_too_large: { status: 422, meaning: "The model does not fit the worker's memory budget." },
  sandbox_unavailable: { status: 422, meaning: "The worker cannot run Python safely; the message has the remedy." },
  top_ups_unavailable: { status: 422, meaning: "Stripe is not set up, or not rightly; the message has the remedy." },
  unscorable: { status: 422, meaning: "A trainer's sample cannot be scored, and `on_error` gives no number for it." },
  bucket_refused: { status: 422, meaning: "The bucket refused its credentials, or has no such object." },
  rate_limited: { status: 429, meaning: "The account is at a limit. Send again after `Retry-After` seconds." },
  cancelled: { status: 499, meaning: "The caller hung up." },
  internal: { status: 500, meaning: "A fault of the platform; its log has the request id." },
  download_failed: { status: 502, meaning: "The hub could not be reached, or sent a damaged file." },
  overloaded: { status: 503, meaning: "The queue is full. Send again after `Retry-After` seconds." },
  worker_unavailable: { status: 503, meaning: "No worker answered. Send again after `Retry-After` seconds." },
  bucket_unavailable: { status: 503, meaning: "The bucket is busy or out of reach. Send again after `Retry-After`." },
  stripe_unavailable: { status: 503, meaning: "Stripe is busy or out of reach. Send again after `Retry-After`." },
  scoring_failed: { status: 503, meaning: "The platform or an endpoint failed on a trainer's sample. Send it again." },
  storage_failed: { status: 507, meaning: "A write failed, as on a full disk." },
} as const;

export type RequestErrorCode = keyof typeof REQUEST_ERRORS;

/** A refusal of a whole request. Its message names the cause and the remedy, and is shown to the caller. */
export class RequestError extends Error {
  override readonly name = "RequestError";
  readonly code: RequestErrorCode;
  readonly param: string | undefined;
  retryAfterSeconds = 1;

  constructor(code: RequestErrorCode, message: string, param?: string) {
    super(message);
    this.code = code;
    this.param = param;
  }
}

export const FAULTS = ["completion", "reference", "endpoint", "platform"] as const;
export type Fault = (typeof FAULTS)[number];

/** Every way that one completion can fail while the rest of its request is scored. */
export const RESULT_ERRORS = {
  input_too_long: { fault: "completion", meaning: "More tokens than the model's limit or the memory budget allows." },
  invalid_completion: { fault: "completion", meaning: "There is nothing to score, or a part is not text." },
  invalid_reference: {
    fault: "reference",
    meaning: "The reference is missing, malformed or too slow to check against.",
  },
  invalid_row: { fault: "completion", meaning: "A row of a file cannot be read; the message gives its line." },
  template_failed: { fault: "completion", meaning: "The chat template rejects the conversation, or drops a message." },
  non_finite_score: { fault: "completion", meaning: "The model gave NaN or an infinity for this input." },
  formula_failed: { fault: "completion", meaning: "A recipe's formula lacks a value, or has no finite result." },
  unmatched_case: { fault: "reference", meaning: "A switch has no case for the group." },
  endpoint_failed: { fault: "endpoint", meaning: "The endpoint gave no answer, or an error, after its retries." },
  endpoint_refused: { fault: "endpoint", meaning: "The endpoint's address is not public, so it was not called." },
  unreadable_verdict: { fault: "endpoint", meaning: "The endpoint's reply has no verdict, or one out of range." },
  caller_failed: { fault: "endpoint", meaning: "The caller of a search posted an error in place of a verdict." },
  not_scored: { fault: "platform", meaning: "The batch ended before it came to this row." },
  inference_failed: { fault: "platform", meaning: "Inference crashed twice on this input." },
  verifier_failed: { fault: "platform", meaning: "The verifier crashed twice on this input." },
} as const satisfies Record<string, { fault: Fault; meaning: string }>;

export type ResultErrorCode = keyof typeof RESULT_ERRORS;

/** Why one completion has no score. */
export class ResultError extends Error {
  override readonly name = "ResultError";
  readonly code: ResultErrorCode;

  constructor(code: ResultErrorCode, message: string) {
    super(message);
    this.code = code;
  }
}

export function orError<Value>(work: () => Value): Value | ResultError {
  try {
    return work();
  } catch (error) {
    if (error instanceof ResultError) return error;
    throw error;
  }
}

export function failedResult({ code, message }: ResultError): Result {
  return { score: null, error: { code, message, fault: RESULT_ERRORS[code].fault } };
}

/** Whether the input is not to blame, so that scoring it again may succeed. */
export function isTransient(error: { fault: Fault } | null | undefined): boolean {
  return error?.fault === "endpoint" || error?.fault === "platform";
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** A key that was sent in the wrong place would otherwise come back in a message, and so reach a log. */
export function withoutKeys(message: string): string {
  return message.replace(/\brl_[\da-f]{16,}/g, "rl_…");
}
