import { z } from "zod";
import { timeoutSchema } from "./common.ts";

export const instructionsSchema = z
  .strictObject({
    type: z.literal("instructions"),
    mode: z.enum(["strict", "loose"]).nullish().describe("As in IFEval. Default `strict`."),
    partial_credit: z.boolean().nullish().describe("Score the share of the instructions that were followed."),
    timeout_ms: timeoutSchema,
  })
  .meta({ id: "InstructionsScorer", description: "Checks the answer against IFEval's kinds of instruction." });

export const INSTRUCTIONS_DEFAULTS = { mode: "strict", partial_credit: false };
