import type { ErrorResponse } from "../../shared/schemas/error.ts";

/** A request that failed as a whole. A completion that fails alone is a result with a null score instead. */
export class RewardlineError extends Error {
  override readonly name = "RewardlineError";
  /** One of the API's codes, or `unreachable` or `unexpected_answer`. */
  readonly code: string;
  /** Undefined when there was no answer. */
  readonly status: number | undefined;
  readonly param: string | undefined;
  readonly requestId: string | undefined;

  constructor(error: Omit<ErrorResponse["error"], "request_id"> & { request_id?: string }, status?: number) {
    super(error.message);
    this.code = error.code;
    this.status = status;
    this.param = error.param;
    this.requestId = error.request_id;
  }
}
