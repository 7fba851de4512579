import { z } from "zod";
import { descriptionSchema } from "./description.ts";
import { completionSchema, groupSchema } from "./group.ts";
import { modelSchema } from "./models.ts";
import { scorerSchema } from "./scorer.ts";

export const sampleSchema = groupSchema
  .pick({ prompt: true, reference: true, tools: true })
  .extend({ completion: completionSchema })
  .meta({ id: "Sample" });

export const DEFAULT_SAMPLE: Sample = {
  prompt: "What is 2 + 3 * 4?",
  completion: { steps: ["3 * 4 = 12.", "2 + 12 = 14."] },
  reference: "14",
};

export const inspectRequestSchema = z
  .strictObject({
    scorer: scorerSchema,
    description: descriptionSchema.nullish().describe("Tried in place of the model's own, and not recorded."),
    sample: sampleSchema.nullish().describe("By default, a sum worked in two steps."),
  })
  .meta({ id: "InspectRequest" });

const passageSchema = z
  .object({
    text: z.string().describe("What was tokenized, before any truncation."),
    tokens: z.array(z.object({ id: z.int(), text: z.string().describe("As the vocabulary spells it.") })),
    reads: z.array(
      z.object({
        position: z.int().describe("An index into `tokens`."),
        step: z.int().optional().describe("The step that it first counts for, from 1."),
        asked: z.array(z.int()).optional().describe("The ids of the next tokens that a language model is asked about."),
      }),
    ),
  })
  .meta({ id: "Passage", description: "One sequence that the model is given." });

export const inspectionSchema = modelSchema
  .omit({ pulled_at: true, description: true })
  .extend({
    recognised_by: z.string(),
    description: descriptionSchema.describe("Its format, written out. It can be saved as a rewardline.json."),
    memory: z.object({
      model_bytes: z.int().describe("Weights and working memory."),
      longest_input_bytes: z.int().describe("What an input of `max_tokens` takes beyond that."),
      budget_bytes: z.int(),
    }),
    passages: z.array(passageSchema).describe("The sample, as the model would get it."),
    problem: z.string().nullable().describe("Why this scorer would give the sample no score, if it would not."),
  })
  .meta({ id: "Inspection" });

export type Sample = z.infer<typeof sampleSchema>;
export type InspectRequest = z.infer<typeof inspectRequestSchema>;
export type Inspection = z.infer<typeof inspectionSchema>;
