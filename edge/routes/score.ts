import type { RequestErrorCode } from "../../shared/errors.ts";
import {
  type ScoreRequest,
  type ScoreResponse,
  scoreRequestSchema,
  scoreResponseSchema,
} from "../../shared/schemas/score.ts";
import { score } from "../scoring/score.ts";
import type { AccountRoute } from "./route.ts";

/** What looking a scorer up, and asking the worker about it, can end in. */
export const PLANNING_ERRORS: RequestErrorCode[] = [
  "model_not_found",
  "model_changed",
  "model_unsupported",
  "model_too_large",
  "sandbox_unavailable",
  "download_failed",
  "bucket_refused",
  "bucket_unavailable",
  "worker_unavailable",
  "storage_failed",
];

export const scoreRoute: AccountRoute<ScoreRequest, ScoreResponse> = {
  operation: "score",
  method: "post",
  path: "/v1/score",
  summary: "Score groups of completions",
  description:
    "Order is kept. A completion that cannot be scored fails alone, with a null score and an error. " +
    "The operator's first request for a model fetches it, and waits.",
  access: "account",
  scopes: ["score"],
  isScoring: true,
  body: scoreRequestSchema,
  example: {
    scorer: "Skywork/Skywork-Reward-V2-Qwen3-0.6B",
    advantage: "grpo",
    groups: [{ id: "q1", prompt: "What is 12 * 12?", completions: ["144", "124"] }],
  },
  answer: scoreResponseSchema,
  errors: [...PLANNING_ERRORS, "fingerprint_mismatch", "insufficient_credit", "spending_cap_reached"],
  inAccount: (request, context) => score(request, context),
};
