import {
  classifyQuerySchema,
  type PoolingRequest,
  type PoolingResponse,
  poolingRequestSchema,
  poolingResponseSchema,
} from "../../../shared/schemas/trainers-classify.ts";
import { outputsOf } from "../../trainers/logits.ts";
import { TRAINER_ERRORS } from "../../trainers/reward.ts";
import type { AccountRoute } from "../route.ts";

export const poolingRoute: AccountRoute<PoolingRequest, PoolingResponse> = {
  operation: "pooling",
  method: "post",
  path: "/pooling",
  summary: "Run a process reward model as vLLM does",
  description:
    "Gives a row of outputs for each step tag in the input, or one row from a model that does not score steps. " +
    "The key may also be `?key=`, or the password of Basic auth. Unknown fields of the body are ignored.",
  access: "account",
  scopes: ["score"],
  isScoring: true,
  isForTrainers: true,
  query: classifyQuerySchema,
  body: poolingRequestSchema,
  example: {
    model: "Qwen/Qwen2.5-Math-PRM-7B",
    messages: [
      { role: "user", content: "What is 12 * 12?" },
      { role: "assistant", content: "12 * 10 = 120.<extra_0>120 + 24 = 144.<extra_0>" },
    ],
  },
  answer: poolingResponseSchema,
  errors: TRAINER_ERRORS,
  async inAccount(body, context) {
    const hasRows = body.task !== "classify";
    const { outputs, list } = await outputsOf(body, hasRows, context);
    const data = outputs.map(({ rows, remarks }, index) => ({
      index,
      object: "pooling" as const,
      data: hasRows ? rows : rows.flat(),
      ...remarks,
    }));
    return { ...list, data };
  },
};
