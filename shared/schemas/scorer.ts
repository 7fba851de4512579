import { z } from "zod";
import { activationSchema, labelSchema, verifierSchema, weightsSchema } from "./description.ts";
import { ENDPOINT_SCORER_SCHEMAS, type EndpointScorer, endpointInfoSchema } from "./endpoint-scorers.ts";
import { composedInfoSchema, named, recipeFieldsSchema, switchFieldsSchema } from "./recipe.ts";
import { VERIFIER_SCHEMAS, type VerifierScorer, verifierInfoSchema } from "./verifiers/table.ts";

export const modelNameSchema = z
  .string()
  .min(1)
  .max(1024)
  .describe(
    "A Hugging Face name, with `@revision` if wanted, or (for the operator) a folder's absolute path or `s3://BUCKET/PREFIX`.",
  );

const aggregateSchema = z.enum(["min", "product", "last", "mean", "sum"]);
const precisionSchema = z.enum(["fp32", "fp16", "int8"]);
const splitSchema = z.union([
  z.enum(["blank_lines", "lines", "none"]),
  z.strictObject({ separator: z.string().min(1).max(256) }).meta({ id: "SplitAt" }),
]);

const modelScorerSchema = z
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
    precision: precisionSchema
      .nullish()
      .describe("On the CPU, `fp32` (default) or `int8`, which moves scores. On CUDA, `fp16` (default) or `fp32`."),
    activation: activationSchema
      .nullish()
      .describe("By default the raw logit, but for steps and verifiers the model's own read-out."),
    label: labelSchema.nullish().describe("Which of several outputs is the score, by index or name."),
    weights: weightsSchema
      .nullish()
      .describe("Makes the score a weighted sum of the outputs: a weight for each in order, or for some by name."),
    normalize: z.boolean().nullish().describe("Whether to apply the mean and deviation that the model comes with."),
    split: splitSchema.nullish().describe("How text is cut into steps. Default `blank_lines`; messages are not cut."),
    aggregate: aggregateSchema
      .nullish()
      .describe("How step scores combine. Default `min`. It has no effect on a model that gives one score."),
    verifier: verifierSchema.nullish(),
    log_probability: z.boolean().nullish().describe("Score by a language model's log-probability of the completion."),
    implicit: z
      .strictObject({
        reference_model: modelNameSchema,
        beta: z.number().positive().nullish().describe("Default 0.1."),
      })
      .meta({ id: "Implicit", description: "Scores by the DPO reward of the model over its reference model." })
      .nullish(),
  })
  .refine(({ label, weights }) => label == null || weights == null, { error: "give label or weights, not both" })
  .refine(
    ({ verifier, log_probability, implicit }) =>
      [verifier != null, log_probability, implicit].filter(Boolean).length < 2,
    {
      error: "give at most one of verifier, log_probability and implicit",
    },
  )
  .meta({ id: "ModelScorer", description: "Scores with a reward model, a process reward model or a language model." });

export type Recipe = z.infer<typeof recipeFieldsSchema> & { components?: Record<string, Scorer> | null | undefined };
export type Switch = z.infer<typeof switchFieldsSchema> & { cases: Record<string, Scorer> };
export type ScorerObject = ModelScorer | VerifierScorer | EndpointScorer | Recipe | Switch;
export type Scorer = string | ScorerObject;

// Recipes and switches hold scorers, so the OpenAPI document is told of the cycle by hand.
const partSchema = z
  .lazy(() => scorerSchema)
  .meta({ id: "Part", type: ["string", "object"], description: "Any scorer." });

const OBJECT_SCHEMAS = [
  modelScorerSchema,
  ...VERIFIER_SCHEMAS,
  ...ENDPOINT_SCORER_SCHEMAS,
  recipeFieldsSchema
    .extend({
      components: named(partSchema).nullish().describe("Scorers by name. Each runs only where a formula needs it."),
    })
    .meta({ id: "Recipe", description: "Combines scorers by a formula." }),
  switchFieldsSchema
    .extend({ cases: z.record(z.string(), partSchema).describe("A scorer for each value.") })
    .meta({ id: "Switch", description: "Gives each group to the scorer of its case." }),
] as const;

export const SCORER_TYPES: string[] = OBJECT_SCHEMAS.map(({ shape }) => shape.type.value);
export const isScorerType = (name: string): boolean => SCORER_TYPES.includes(name);

export const scorerObjectSchema: z.ZodType<ScorerObject> = z.discriminatedUnion("type", OBJECT_SCHEMAS);

export const scorerSchema: z.ZodType<Scorer> = z
  .union([modelNameSchema, scorerObjectSchema])
  .describe("A type, a saved scorer, a model's name or folder, or an object with a type and its options.");

const modelInfoSchema = z
  .object({
    name: z.string(),
    fingerprint: z.string().describe("Changes when anything that can change a score does."),
    revision: z.string().nullable().describe("The hub commit, or null for a folder or a bucket."),
    digest: z.string().describe("SHA-256 over the weights, the config, the tokenizer and the template."),
    precision: z.string(),
    device: z.string().optional().describe("Left out for the CPU."),
    template: z.string().nullable().describe("A hash of the chat template, or null when none was applied."),
    max_tokens: z.int(),
    format: z.string(),
    reasoning: z.string(),
    truncate: z.boolean(),
    activation: z.string(),
    label: z.int().nullable().describe("Null when the outputs are weighted."),
    labels: z.array(z.string()).optional().describe("The names of `details.logits`."),
    weights: z.array(z.number()).optional(),
    normalize: z.object({ mean: z.number(), std: z.number() }).optional(),
    split: splitSchema.optional(),
    aggregate: aggregateSchema.optional(),
    description: z.string().optional().describe("A hash of the model's format, unless it is a plain classifier."),
    verifier: z.object({ prompt: z.string().describe("A hash."), label_ids: z.array(z.int()) }).optional(),
    log_probability: z.boolean().optional(),
    implicit: z
      .object({ name: z.string(), revision: z.string().nullable(), digest: z.string(), beta: z.number() })
      .optional()
      .describe("The reference model."),
  })
  .meta({ id: "ModelInfo", description: "The settings that produced a model's scores." });

export const scorerInfoSchema = z
  .union([modelInfoSchema, endpointInfoSchema, verifierInfoSchema, composedInfoSchema])
  .and(
    z.object({ needs_whole_groups: z.literal(true).optional().describe("A score depends on the rest of its group.") }),
  );

export type ModelScorer = z.infer<typeof modelScorerSchema>;
export type ModelInfo = z.infer<typeof modelInfoSchema>;
export type ScorerInfo = z.infer<typeof scorerInfoSchema>;
export type Aggregate = z.infer<typeof aggregateSchema>;
export type Precision = z.infer<typeof precisionSchema>;
export type Split = z.infer<typeof splitSchema>;

/** What a scorer wants of its model. */
export type Purpose = "reward" | "verifier" | "likelihood";

export function purposeOf({ verifier, log_probability, implicit }: ModelScorer): Purpose {
  if (verifier != null) return "verifier";
  return log_probability || implicit ? "likelihood" : "reward";
}
