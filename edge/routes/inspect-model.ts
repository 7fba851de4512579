import { RequestError } from "../../shared/errors.ts";
import { parseModelName } from "../../shared/model-name.ts";
import {
  DEFAULT_SAMPLE,
  type Inspection,
  type InspectRequest,
  inspectionSchema,
  inspectRequestSchema,
} from "../../shared/schemas/inspection.ts";
import { scorerObjectOf } from "../scoring/planner.ts";
import type { AccountRoute } from "./route.ts";

export const inspectModelRoute: AccountRoute<InspectRequest, Inspection> = {
  operation: "inspectModel",
  method: "post",
  path: "/v1/models/inspect",
  summary: "Show how a model is read",
  description:
    "Gives its format, the memory that it needs, and a sample's exact text, tokens and read positions. " +
    "It fetches a model that is new, but neither loads nor records it.",
  access: "operator",
  body: inspectRequestSchema,
  example: { scorer: "Qwen/Qwen2.5-Math-PRM-7B" },
  answer: inspectionSchema,
  errors: [
    "model_not_found",
    "model_unsupported",
    "download_failed",
    "bucket_refused",
    "bucket_unavailable",
    "worker_unavailable",
    "storage_failed",
  ],
  async inAccount(request, context) {
    const { caller, models, modelBuckets, workers, signal } = context;
    const scorer = await scorerObjectOf(request.scorer, context);
    if (scorer.type !== "model") throw new RequestError("invalid_request", `${scorer.type} is not a model.`, "scorer");
    const source = parseModelName(scorer.model, "scorer");
    const recorded = await models.recorded(source);
    const description = request.description ?? recorded?.description ?? null;
    const sample = request.sample ?? DEFAULT_SAMPLE;
    const call = {
      type: "inspect",
      source,
      bucket: await modelBuckets.open(source),
      revision: recorded?.revision ?? null,
      description,
      scorer,
      sample,
    } as const;
    return workers.call(caller.requestId, call, signal);
  },
};
