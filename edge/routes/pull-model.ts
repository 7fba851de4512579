import { parseModelName } from "../../shared/model-name.ts";
import { type Model, modelSchema, type PullRequest, pullRequestSchema } from "../../shared/schemas/models.ts";
import type { AccountRoute } from "./route.ts";

export const pullModelRoute: AccountRoute<PullRequest, Model> = {
  operation: "pullModel",
  method: "post",
  path: "/v1/models/pull",
  summary: "Fetch a model, or move it to its latest revision",
  description: "Answers once the model has loaded. Nothing else changes which weights a name stands for.",
  access: "operator",
  body: pullRequestSchema,
  example: { model: "Skywork/Skywork-Reward-V2-Qwen3-0.6B" },
  answer: modelSchema,
  errors: [
    "model_not_found",
    "model_unsupported",
    "model_too_large",
    "download_failed",
    "bucket_refused",
    "bucket_unavailable",
    "worker_unavailable",
    "storage_failed",
  ],
  inAccount: ({ model, description }, { models, caller }) =>
    models.pull(parseModelName(model, "model"), description, caller),
};
