import {
  type ClassifyRequest,
  type ClassifyResponse,
  classifyQuerySchema,
  classifyRequestSchema,
  classifyResponseSchema,
} from "../../../shared/schemas/trainers-classify.ts";
import { isOneInput, outputsOf } from "../../trainers/logits.ts";
import type { AccountRoute } from "../route.ts";
import { FOR_TRAINERS, HOW_TO_CALL, TRAINER_ERRORS } from "./for-trainers.ts";

export const classifyRoute: AccountRoute<ClassifyRequest, ClassifyResponse> = {
  ...FOR_TRAINERS,
  operation: "classify",
  path: "/classify",
  summary: "Run a reward model as vLLM or SGLang does",
  description:
    "A request with `input` or `messages` is answered in vLLM's shape, and one with `text` or `input_ids` in SGLang's. " +
    HOW_TO_CALL,
  query: classifyQuerySchema,
  body: classifyRequestSchema,
  example: {
    model: "Skywork/Skywork-Reward-V2-Qwen3-0.6B",
    messages: [
      { role: "user", content: "What is 12 * 12?" },
      { role: "assistant", content: "144" },
    ],
    use_activation: false,
  },
  answer: classifyResponseSchema,
  errors: TRAINER_ERRORS,
  async inAccount(body, context) {
    const { outputs, list } = await outputsOf(body, false, context);
    const sglangInputs = body.text ?? body.input_ids;
    if (sglangInputs != null) {
      const results = outputs.map(({ rows: [embedding = []], remarks }, index) => ({
        embedding,
        meta_info: { id: `${list.id}_${index}`, ...remarks },
      }));
      return (isOneInput(sglangInputs) && results[0]) || results;
    }
    const data = outputs.map(({ rows: [probs = []], label, remarks }, index) => ({
      index,
      label,
      probs,
      num_classes: probs.length,
      ...remarks,
    }));
    return { ...list, data };
  },
};
