import { z } from "zod";
import { timeoutSchema, voteSchema } from "./common.ts";

export const mathSchema = z
  .strictObject({
    type: z.literal("math"),
    strict: z.boolean().nullish().describe("Accept only an answer in `\\boxed{}`."),
    vote: voteSchema,
    timeout_ms: timeoutSchema,
  })
  .meta({ id: "MathScorer", description: "Finds the final answer, and compares it with the reference by meaning." });

export const MATH_DEFAULTS = { strict: false, vote: false };
