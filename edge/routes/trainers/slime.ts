import type { Result } from "../../../shared/schemas/score.ts";
import {
  type SlimeRequest,
  type SlimeResponse,
  slimeQuerySchema,
  slimeRequestSchema,
  slimeResponseSchema,
} from "../../../shared/schemas/trainers.ts";
import { isOn, readQuery } from "../../trainers/query.ts";
import { pythonFloat, rewardOf } from "../../trainers/reward.ts";
import { refuseManyTurns, scoreSamples } from "../../trainers/samples.ts";
import type { AccountRoute } from "../route.ts";
import { FOR_TRAINERS, HOW_TO_CALL, TRAINER_ERRORS } from "./for-trainers.ts";

export const slimeRoute: AccountRoute<SlimeRequest, SlimeResponse> = {
  ...FOR_TRAINERS,
  operation: "slimeReward",
  path: "/slime/reward",
  summary: "Answer as slime's remote reward model",
  description: HOW_TO_CALL,
  query: slimeQuerySchema,
  body: slimeRequestSchema,
  example: { prompt: "What is 12 * 12?", response: "It is 144.", label: "144" },
  answer: slimeResponseSchema,
  errors: [...TRAINER_ERRORS, "fingerprint_mismatch", "sandbox_unavailable"],
  async inAccount({ prompt, response, label }, context) {
    const query = readQuery(slimeQuerySchema, context.inUrl);
    const hasTurns = isOn(query.turns);
    refuseManyTurns(hasTurns ? [prompt, response] : [prompt]);
    const result = (await scoreSamples([{ prompt, response, label, hasTurns }], query, context)).results[0] as Result;
    const reward = pythonFloat(rewardOf(result, query.on_error, "response"));
    if (!isOn(query.details)) return reward;
    return { reward, outcome: result.error?.code ?? (result.truncated ? "truncated" : "scored") };
  },
};
