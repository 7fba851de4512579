import {
  type ClassifyRequest,
  type ClassifyResponse,
  classifyQuerySchema,
  classifyRequestSchema,
  classifyResponseSchema,
} from "../../../shared/schemas/trainers-classify.ts";
import { isOneInput, outputsOf } from "../../trainers/logits.ts";
import { TRAINER_ERRORS } from "../../trainers/reward.ts";
import type { AccountRoute } from "../route.ts";

export const classifyRoute: AccountRoute<ClassifyRequest, ClassifyResponse> = {
  operation: "classify",
  method: "post",
  path: "/classify",
  summary: "Run a reward model as vLLM or SGLang does",
  description:
    "A request with `input` or `messages` is answered in vLLM's shape, and one with `text` or `input_ids` in SGLang's. " +
    "The key may also be `?key=`, or the password of Basic auth. Unknown fields of the body are ignored.",
  access: "account",
  scopes: ["score"],
  isScoring: true,
  isForTrainers: true,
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
