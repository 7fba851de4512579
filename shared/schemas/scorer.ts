import { z } from "zod";

export const modelNameSchema = z
  .string()
  .min(1)
  .max(1024)
  .describe("A Hugging Face name, with `@revision` if wanted, or (for the operator) a folder's absolute path.");

export const modelScorerSchema = z
  .strictObject({
    type: z.literal("model"),
    model: modelNameSchema,
    format: z
      .enum(["chat", "raw", "rendered"])
      .nullish()
      .describe(
        "`chat` (default) applies the model's template. `raw` joins prompt and completion as they are. " +
          "`rendered` reads a policy's chat markup back into turns, then applies the template.",
      ),
    reasoning: z
      .enum(["keep", "strip"])
      .nullish()
      .describe("`keep` (default), or `strip` to take `<think>` blocks out of the completion."),
    truncate: z.boolean().nullish().describe("Keep the end of an over-long input. By default it is an error."),
    max_tokens: z.int().min(8).nullish().describe("A length limit below the model's own."),
    activation: z.enum(["none", "sigmoid", "softmax"]).nullish().describe("By default the score is the raw logit."),
    label: z
      .union([z.int().nonnegative(), z.string()])
      .nullish()
      .describe("Which output is the score, by index or name. Required when the head has several."),
    aggregate: z
      .enum(["min", "product", "last", "mean", "sum"])
      .nullish()
      .describe("How step scores combine. It has no effect on a model that gives one score."),
  })
  .meta({ id: "ModelScorer", description: "Scores with a model that has a sequence-classification head." });

export const scorerSchema = z
  .union([modelNameSchema, z.discriminatedUnion("type", [modelScorerSchema])])
  .describe("A model's name or folder, or an object with options.");

export const scorerInfoSchema = z
  .object({
    name: z.string(),
    fingerprint: z.string().describe("Changes when anything that can change a score does."),
    revision: z.string().nullable().describe("The hub commit, or null for a folder."),
    digest: z.string().describe("SHA-256 over the weights, the config, the tokenizer and the template."),
    precision: z.string(),
    template: z.string().nullable().describe("A hash of the chat template, or null when none was applied."),
    max_tokens: z.int(),
    format: z.string(),
    reasoning: z.string(),
    truncate: z.boolean(),
    activation: z.string(),
    label: z.int(),
  })
  .meta({ id: "ScorerInfo", description: "The settings that produced the scores." });

export type ModelScorer = z.infer<typeof modelScorerSchema>;
export type Scorer = z.infer<typeof scorerSchema>;
export type ScorerInfo = z.infer<typeof scorerInfoSchema>;
