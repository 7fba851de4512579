import type { ErrorResponse } from "../../shared/schemas/error.ts";
import type { GroupResults, Usage } from "../../shared/schemas/score.ts";
import type { Search } from "../../shared/schemas/searches.ts";

/** What a call had been answered, and charged for, when it failed. */
export interface PartialScores {
  /** In the order of the call's groups. Null for each that was not scored. */
  groups: (GroupResults | null)[];
  usage: Usage;
}

/** A request that failed as a whole. A completion that fails alone is a result with a null score instead. */
export class RewardlineError extends Error {
  override readonly name = "RewardlineError";
  /** One of the API's codes, or `unreachable`, `unexpected_answer`, `batch_paused`, `file_changed` or `generate_failed`. */
  readonly code: string;
  /** Undefined when there was no answer. */
  readonly status: number | undefined;
  readonly param: string | undefined;
  readonly requestId: string | undefined;
  /** Present when `score` failed after some of its parts were answered. */
  declare partial?: PartialScores;
  /** Present when `append` failed: how many of its rows, from the first on, are known to be stored. */
  declare appendedRows?: number;
  /** Present when `searches.run` failed: the search as it was last seen, which is cancelled if it could be reached. */
  declare search?: Search;

  constructor(error: Omit<ErrorResponse["error"], "request_id"> & { request_id?: string }, status?: number) {
    super(error.message);
    this.code = error.code;
    this.status = status;
    this.param = error.param;
    this.requestId = error.request_id;
  }
}
