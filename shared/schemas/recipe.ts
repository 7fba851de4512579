import { z } from "zod";
import { LIMITS } from "../limits.ts";

const formulaSchema = z.string().min(1).max(4096);

/** A record whose keys a formula can spell. */
export function named<Item extends z.ZodType>(item: Item): z.ZodRecord<z.ZodString, Item> {
  return z
    .record(z.string(), item)
    .refine((record) => Object.keys(record).length <= LIMITS.components, `there can be at most ${LIMITS.components}`)
    .refine(
      (record) => Object.keys(record).every((name) => /^[A-Za-z]\w{0,63}$/.test(name)),
      "each name must be a letter, then letters, digits or _",
    );
}

const channelSchema = z
  .strictObject({
    formula: formulaSchema,
    mask: formulaSchema.nullish().describe("Completions for which this is false stay out of the channel."),
    weight: z.number().nullish().describe("Its share of the advantage. Default 1."),
  })
  .meta({ id: "Channel" });

/** All of a recipe but its components, which are scorers. */
export const recipeFieldsSchema = z.strictObject({
  type: z.literal("recipe"),
  preset: z.string().max(64).nullish().describe("A recipe to start from. The other fields are laid over it."),
  about: z.string().max(1024).nullish().describe("A note for people."),
  formula: formulaSchema
    .nullish()
    .describe("The score. By default the weighted sum of the channels, or else the sum of the components."),
  values: named(formulaSchema).nullish().describe("Formulas that other formulas can use by name."),
  params: z.record(z.string(), z.unknown()).nullish().describe("Defaults for the request's `params`."),
  channels: named(z.union([formulaSchema, channelSchema]))
    .nullish()
    .describe("Rewards whose advantages are taken apart."),
  passed: formulaSchema.nullish().describe("Gives the result's `passed`."),
  steps: formulaSchema.nullish().describe("Gives the result's `steps`."),
  references: named(z.string().max(1024)).nullish().describe("For a component, the path to its part of the reference."),
  tokenizer: z.string().min(1).max(1024).nullish().describe("Counts `tokens` for completions with no `token_count`."),
  details: z.boolean().nullish().describe("Return each component's own details too."),
});

export const switchFieldsSchema = z.strictObject({
  type: z.literal("switch"),
  on: z.string().min(1).max(1024).describe("A path in the group, such as `metadata.data_source`."),
});

export const composedInfoSchema = z
  .object({
    name: z.string(),
    fingerprint: z.string().describe("Covers its parts, but not the request's `params`."),
    parts: z
      .record(z.string(), z.looseObject({ name: z.string(), fingerprint: z.string() }))
      .describe("The settings of each component or case."),
    tokenizer: z.object({ name: z.string(), revision: z.string().nullable(), digest: z.string() }).optional(),
  })
  .meta({ id: "ComposedInfo", description: "The settings that produced the scores of a recipe or a switch." });

export type ComposedInfo = z.infer<typeof composedInfoSchema>;
