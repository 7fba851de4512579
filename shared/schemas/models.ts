import { z } from "zod";
import { descriptionSchema } from "./description.ts";
import { modelNameSchema } from "./scorer.ts";

export const modelSchema = z
  .object({
    name: z.string(),
    revision: z.string().nullable().describe("The hub commit, or null for a folder or a bucket."),
    digest: z.string(),
    architecture: z.string(),
    format: z.string().describe("The format that was recognised, or `described`."),
    description: descriptionSchema.nullable().describe("The one that it was pulled with."),
    max_tokens: z.int(),
    labels: z.array(z.string()).describe("The names of the head's outputs."),
    pulled_at: z.iso.datetime(),
  })
  .meta({ id: "Model", description: "A model as recorded at its first use or latest pull." });

const downloadSchema = z
  .object({ model: z.string(), received_bytes: z.int(), total_bytes: z.int() })
  .meta({ id: "Download" });

export const modelListSchema = z
  .object({
    models: z.array(
      modelSchema.extend({
        loaded: z.boolean().optional().describe("For the operator: whether it is in the worker's memory."),
      }),
    ),
    downloads: z.array(downloadSchema).describe("Those under way. Shown to the operator only."),
  })
  .meta({ id: "ModelList" });

export const pullRequestSchema = z
  .strictObject({
    model: modelNameSchema,
    description: z
      .union([z.literal(false), descriptionSchema])
      .nullish()
      .describe("Takes the place of its rewardline.json. Later pulls keep it, and `false` drops it."),
  })
  .meta({ id: "PullRequest" });

export type Model = z.infer<typeof modelSchema>;
export type PullRequest = z.infer<typeof pullRequestSchema>;
export type Download = z.infer<typeof downloadSchema>;
export type ModelList = z.infer<typeof modelListSchema>;
