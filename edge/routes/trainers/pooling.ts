import {
  classifyQuerySchema,
  type PoolingRequest,
  type PoolingResponse,
  poolingRequestSchema,
  poolingResponseSchema,
} from "../../../shared/schemas/trainers-classify.ts";
import { outputsOf } from "../../trainers/logits.ts";
import type { AccountRoute } from "../route.ts";
import { FOR_TRAINERS, HOW_TO_CALL, TRAINER_ERRORS } from "./for-trainers.ts";

export const poolingRoute: AccountRoute<PoolingRequest, PoolingResponse> = {
  ...FOR_TRAINERS,
  operation: "pooling",
  path: "/pooling",
  summary: "Run a process reward model as vLLM does",
  description:
    "Gives a row of outputs for each step tag in the input, or one row from a model that does not score steps. " +
    HOW_TO_CALL,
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
