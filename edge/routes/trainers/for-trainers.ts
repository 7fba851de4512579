import type { RequestErrorCode } from "../../../shared/errors.ts";
import type { AccountRoute } from "../route.ts";

/** What every trainer's route has. */
export const FOR_TRAINERS = {
  method: "post",
  access: "account",
  scopes: ["score"],
  isScoring: true,
  isForTrainers: true,
} satisfies Partial<AccountRoute>;

export const HOW_TO_CALL =
  "The key may also be `?key=`, or the password of Basic auth. Unknown fields of the body are ignored.";

export const TRAINER_ERRORS: RequestErrorCode[] = [
  "insufficient_credit",
  "spending_cap_reached",
  "model_not_found",
  "model_changed",
  "model_unsupported",
  "model_too_large",
  "unscorable",
  "download_failed",
  "bucket_refused",
  "bucket_unavailable",
  "worker_unavailable",
  "scoring_failed",
  "storage_failed",
];
