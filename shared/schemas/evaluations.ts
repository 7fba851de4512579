import { z } from "zod";
import { batchRequestSchema, batchSchema } from "./batches.ts";
import { completionSchema, groupIdSchema, groupSchema } from "./group.ts";
import { nextPageSchema } from "./jobs.ts";
import {
  differenceSchema,
  figureSchema,
  metricsSchema,
  outcomeSchema,
  taskOptionsSchema,
  taskSchema,
} from "./metrics.ts";
import { saveScorerSchema } from "./saved-scorers.ts";
import { resultSchema } from "./score.ts";
import { scorerInfoSchema, scorerSchema } from "./scorer.ts";

export const MAX_COMPARED = 7;

export const evaluationRequestSchema = batchRequestSchema
  .omit({ advantage: true })
  .extend({
    task: taskSchema,
    compare: z.array(scorerSchema).max(MAX_COMPARED).nullish().describe("Other scorers, measured on the same rows."),
    completion_metadata: z
      .record(z.string().min(1).max(100), z.string().min(1).max(1000))
      .refine((columns) => Object.keys(columns).length <= 32, "expected at most 32 columns")
      .nullish()
      .describe("Columns with a value for each completion, such as recorded scores, by the name to give them there."),
  })
  .meta({ id: "EvaluationRequest" });

const scoringSchema = z
  .object({
    cost_micros: z.int(),
    scored: z.int().describe("Completions that have a score."),
    failed: z.int(),
    seconds: z.number().describe("By the clock, while its shards ran. Other work on the platform adds to it."),
    completions_per_second: z.number().nullable(),
  })
  .meta({ id: "Scoring", description: "What one scorer's share of an evaluation took." });

const comparisonSchema = z
  .object({
    scorer: scorerInfoSchema,
    metrics: metricsSchema.nullable(),
    difference: differenceSchema.nullable().describe("This scorer's figures less the first one's, in paired samples."),
    scoring: scoringSchema.nullable(),
  })
  .meta({ id: "Comparison" });

const listedSchema = batchSchema
  .extend({
    task: taskOptionsSchema,
    headline: figureSchema
      .extend({ name: z.string().describe("Its name in `metrics`.") })
      .nullable()
      .describe("The task's main figure."),
  })
  .meta({ id: "ListedEvaluation", description: "`cost_micros` and `progress` cover all of its scorers." });

export const evaluationSchema = listedSchema
  .extend({
    metrics: metricsSchema.nullable().describe("Null until it has completed, as are the other figures."),
    scoring: scoringSchema.nullable(),
    comparisons: z.array(comparisonSchema).describe("One for each scorer of `compare`."),
    checker: z
      .object({ scorer: scorerInfoSchema, scoring: scoringSchema.nullable() })
      .nullable()
      .describe("The scorer that gave the labels."),
  })
  .meta({ id: "Evaluation" });

export const evaluationListSchema = z
  .object({ evaluations: z.array(listedSchema).describe("The newest first."), next: nextPageSchema })
  .meta({ id: "EvaluationList" });

export const scorerNumberSchema = z.coerce
  .number()
  .int()
  .min(0)
  .max(MAX_COMPARED)
  .optional()
  .describe("0 (default) for `scorer`, and from 1 for those of `compare`.");

export const evaluationRowsQuerySchema = z.strictObject({
  scorer: scorerNumberSchema,
  subset: z.string().optional(),
  outcome: outcomeSchema.optional(),
  bin: z.coerce
    .number()
    .int()
    .min(0)
    .optional()
    .describe("A place in the task's `margins`, `reliability`, `scores` or `curve`, from 0."),
  probe: z.string().optional(),
  step: z.coerce.number().optional().describe("A training step."),
  from: z.coerce.number().int().min(0).optional().describe("The first row to consider: the `next` of the page before."),
  limit: z.coerce.number().int().min(1).max(100).optional().describe("Default 20. A page of long rows has fewer."),
});

const markedSchema = z
  .object({ result: resultSchema, outcomes: z.array(outcomeSchema), bin: z.int().optional() })
  .meta({ id: "MarkedResult" });

const evaluatedCompletionSchema = z
  .object({
    completion: completionSchema.nullable().describe("Null in a row that has a `problem`."),
    label: z.boolean().nullable().describe("Whether it is right, or chosen. Null where nothing says."),
    wrong_steps: z.array(z.int()).optional().describe("As labelled, counted from 0."),
    probe: z.string().optional().describe("What altered it."),
    original: z.int().optional().describe("The place in this row of the completion that it was altered from."),
    scorers: z.array(markedSchema).describe("For `scorer`, and then for each of `compare`."),
    matches: z.boolean().describe("Whether it meets the query's filters."),
  })
  .meta({ id: "EvaluatedCompletion" });

const evaluationRowSchema = z
  .object({
    row: z.int().describe("In the dataset, counted from 0."),
    id: groupIdSchema.nullable(),
    subset: z.string().nullable(),
    step: z.number().optional(),
    prompt: groupSchema.shape.prompt.nullable(),
    reference: z.unknown().optional(),
    problem: z.string().optional().describe("Why the row could not be read, or is shown without its text."),
    completions: z.array(evaluatedCompletionSchema).describe("The row's own, and then those that probes made."),
  })
  .meta({ id: "EvaluationRow" });

export const evaluationRowsSchema = z
  .object({
    rows: z.array(evaluationRowSchema).describe("Those with a completion that meets every filter, in input order."),
    total: z.int().describe("Of such rows, on all pages."),
    next: nextPageSchema,
  })
  .meta({ id: "EvaluationRows" });

export const saveCalibrationSchema = z
  .strictObject({ name: saveScorerSchema.shape.name, scorer: z.int().min(0).max(MAX_COMPARED).nullish() })
  .meta({ id: "SaveCalibration", description: "`scorer` is 0 (default), or from 1 one of `compare`." });

export type EvaluationRequest = z.infer<typeof evaluationRequestSchema>;
export type Scoring = z.infer<typeof scoringSchema>;
export type Comparison = z.infer<typeof comparisonSchema>;
export type ListedEvaluation = z.infer<typeof listedSchema>;
export type Evaluation = z.infer<typeof evaluationSchema>;
export type EvaluationList = z.infer<typeof evaluationListSchema>;
export type EvaluationRowsQuery = z.infer<typeof evaluationRowsQuerySchema>;
export type EvaluatedCompletion = z.infer<typeof evaluatedCompletionSchema>;
export type EvaluationRow = z.infer<typeof evaluationRowSchema>;
export type EvaluationRows = z.infer<typeof evaluationRowsSchema>;
export type SaveCalibrationRequest = z.infer<typeof saveCalibrationSchema>;
