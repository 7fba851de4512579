import { z } from "zod";
import { timeoutSchema, voteSchema } from "./common.ts";

export const textSchema = z
  .strictObject({
    type: z.literal("text"),
    match: z.enum(["exact", "contains", "regex", "f1"]).nullish().describe("Default `exact`."),
    vote: voteSchema,
    timeout_ms: timeoutSchema,
  })
  .meta({ id: "TextScorer", description: "Compares the answer with the reference as text." });

export const TEXT_DEFAULTS = { match: "exact", vote: false };
