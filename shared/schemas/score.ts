import { z } from "zod";
import { FAULTS } from "../errors.ts";
import { countsSchema } from "./counts.ts";
import { groupIdSchema, groupSchema } from "./group.ts";
import { scorerInfoSchema, scorerSchema } from "./scorer.ts";

export const advantageTypeSchema = z.enum(["grpo", "dr_grpo", "rloo", "gdpo"]);

const advantageSchema = z.union([
  advantageTypeSchema,
  z
    .strictObject({
      type: advantageTypeSchema,
      epsilon: z.number().nonnegative().nullish().describe("Added to a standard deviation. Default 1e-4."),
      weights: z
        .record(z.string(), z.number())
        .nullish()
        .describe("For channels, or for GDPO over components, by name. Default 1."),
    })
    .meta({ id: "AdvantageOptions" }),
]);

export const scoreRequestSchema = z
  .strictObject({
    scorer: scorerSchema,
    groups: z.array(groupSchema),
    advantage: advantageSchema.nullish().describe("Adds an advantage to each result."),
    params: z.record(z.string(), z.unknown()).nullish().describe("Values for formulas, such as the training step."),
    expect_fingerprint: z.string().nullish().describe("Answer 409 unless the scorer has this fingerprint."),
    count_cached: z
      .enum(["actual", "within_group"])
      .nullish()
      .describe("With `within_group`, only what a group shares counts as cached, so the bill is the same every time."),
  })
  .meta({ id: "ScoreRequest" });

export const resultSchema = z
  .object({
    score: z.number().nullable().describe("Finite, or null when the completion could not be scored."),
    error: z
      .object({
        code: z.string(),
        message: z.string(),
        fault: z.enum(FAULTS).describe("Whose it is. `endpoint` and `platform` are worth a retry."),
      })
      .meta({ id: "ResultError" })
      .nullable(),
    passed: z.boolean().optional().describe("A verifier's verdict. Absent when there is no score."),
    steps: z.array(z.number()).optional().describe("A score for each step, from a scorer that reads steps."),
    components: z
      .record(z.string(), z.number().nullable())
      .optional()
      .describe("A recipe's. Null where one failed or was not needed."),
    channels: z
      .record(
        z.string(),
        z.object({ score: z.number().nullable(), weight: z.number(), advantage: z.number().optional() }),
      )
      .optional()
      .describe("A recipe's. The score is null where the channel is masked."),
    advantage: z.number().optional().describe("0 for a completion with no score."),
    truncated: z.boolean().optional().describe("Present when the scorer has `truncate`: whether input was cut."),
    details: z
      .record(z.string(), z.unknown())
      .optional()
      .describe(
        "From a verifier, the `answer` that it found and the `reason` that it failed. From a model, its outputs.",
      ),
  })
  .meta({ id: "Result" });

const groupResultsSchema = z
  .object({
    id: groupIdSchema.nullable(),
    results: z.array(resultSchema).describe("In the order of `completions`."),
    all_equal: z
      .boolean()
      .optional()
      .describe("With an advantage: the rewards are all equal, so the group teaches nothing."),
    details: z.record(z.string(), z.unknown()).optional().describe("What a switch or a rubric says of the group."),
  })
  .meta({ id: "GroupResults" });

const usageSchema = countsSchema
  .extend({ cost_micros: z.int().describe("What was charged. The operator's own calls are not.") })
  .meta({ id: "Usage", description: "A completion with no score is free, and is not counted." });

export const scoreResponseSchema = z
  .object({ id: z.string(), scorer: scorerInfoSchema, groups: z.array(groupResultsSchema), usage: usageSchema })
  .meta({ id: "ScoreResponse" });

export type Advantage = z.infer<typeof advantageSchema>;
export type ScoreRequest = z.infer<typeof scoreRequestSchema>;
export type Result = z.infer<typeof resultSchema>;
export type GroupResults = z.infer<typeof groupResultsSchema>;
export type Usage = z.infer<typeof usageSchema>;
export type ScoreResponse = z.infer<typeof scoreResponseSchema>;
