import { z } from "zod";
import { timeoutSchema } from "./common.ts";

export const toolCallsSchema = z
  .strictObject({
    type: z.literal("tool_calls"),
    match: z
      .enum(["exact", "allowed", "toolrl", "slca"])
      .nullish()
      .describe("`exact` (default); `allowed`, where each argument lists its values; or a graded score."),
    timeout_ms: timeoutSchema,
  })
  .meta({ id: "ToolCallsScorer", description: "Compares the calls of all the assistant's turns with the reference." });

export const TOOL_CALLS_DEFAULTS = { match: "exact" };
