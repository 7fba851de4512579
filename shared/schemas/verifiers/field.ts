import { z } from "zod";

export const fieldSchema = z
  .strictObject({
    type: z.literal("field"),
    path: z.string().min(1).max(1024).describe("Where in the completion's `metadata`, as in `env.rewards[0]`."),
    pass_threshold: z.number().nullish().describe("The least value that passes. Default 1."),
  })
  .meta({
    id: "FieldScorer",
    description: "Takes a number that the completion already has, such as its environment's.",
  });

export const FIELD_DEFAULTS = { pass_threshold: 1 };
