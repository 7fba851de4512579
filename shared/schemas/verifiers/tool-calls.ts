import { z } from "zod";
import { timeoutSchema } from "./common.ts";

export const toolCallsSchema = z
  .strictObject({
    type: z.literal("tool_calls"),
    match: z
      .enum(["exact", "allowed", "toolrl", "slca"])
      .nullish()
      .describe("`exact` (default); `allowed`, where each argument lists its values; or a graded score."),
    ordered: z.boolean().nullish().describe("The calls pass only in the reference's order. By default any will do."),
    strict_strings: z
      .boolean()
      .nullish()
      .describe(
        "For `allowed`: compare strings exactly. By default case, spaces and `,./-_*^` are ignored, as in BFCL.",
      ),
    format_reward: z
      .boolean()
      .nullish()
      .describe("For `toolrl`: add 1 when the completion has ToolRL's layout of tags. Default true."),
    timeout_ms: timeoutSchema,
  })
  .meta({ id: "ToolCallsScorer", description: "Compares the calls of all the assistant's turns with the reference." });

export const TOOL_CALLS_DEFAULTS = { match: "exact", ordered: false, strict_strings: false, format_reward: true };

export const TOOLRL_LOWEST = -3;
