import { z } from "zod";
import { modelNameSchema } from "./scorer.ts";

export const modelSchema = z
  .object({
    name: z.string(),
    revision: z.string().nullable().describe("The hub commit, or null for a folder."),
    digest: z.string(),
    architecture: z.string(),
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
    models: z.array(modelSchema.extend({ loaded: z.boolean().describe("Whether it is in the worker's memory.") })),
    downloads: z.array(downloadSchema).describe("Those under way. Shown to the operator only."),
  })
  .meta({ id: "ModelList" });

export const pullRequestSchema = z.strictObject({ model: modelNameSchema }).meta({ id: "PullRequest" });

export type Model = z.infer<typeof modelSchema>;
export type Download = z.infer<typeof downloadSchema>;
export type ModelList = z.infer<typeof modelListSchema>;
