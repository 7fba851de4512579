import { z } from "zod";
import { timeoutSchema } from "./common.ts";

export const jsonSchemaSchema = z
  .strictObject({
    type: z.literal("json_schema"),
    schema: z
      .union([z.record(z.string(), z.unknown()), z.boolean()])
      .nullish()
      .describe("The schema for every group. Without it, each group's reference is its schema."),
    strict: z.boolean().nullish().describe("Accept only an answer that is JSON as a whole, with no fence or prose."),
    timeout_ms: timeoutSchema,
  })
  .meta({ id: "JsonSchemaScorer", description: "Checks that the answer is JSON that fits a schema." });

export const JSON_SCHEMA_DEFAULTS = { strict: false };
