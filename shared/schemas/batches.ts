import { z } from "zod";
import { FAULTS } from "../errors.ts";
import { s3UrlSchema } from "./buckets.ts";
import { endpointNameSchema } from "./endpoints.ts";
import { groupIdSchema } from "./group.ts";
import { jobErrorSchema, nextPageSchema } from "./jobs.ts";
import { MAX_MICROS } from "./ledger.ts";
import { estimateSchema } from "./prices.ts";
import { resultSchema, scoreRequestSchema } from "./score.ts";
import { scorerInfoSchema } from "./scorer.ts";

const { scorer, advantage, params, expect_fingerprint } = scoreRequestSchema.shape;
const capSchema = z.int().min(0).max(MAX_MICROS).nullish().describe("The batch pauses before it would cost more.");
const outputSchema = s3UrlSchema
  .regex(/^s3:\/\/[^/]+\/.*[^/]$/s, "expected an object, as in s3://BUCKET/results.jsonl")
  .describe("The object that the results are written to, as JSON Lines.");

export const batchRequestSchema = z
  .strictObject({
    dataset: z.string().max(100).describe("Its id."),
    ...{ scorer, advantage, params, expect_fingerprint },
    group_by: z
      .string()
      .min(1)
      .max(1000)
      .nullish()
      .describe("A column, or a path into one. By default adjacent rows with the same prompt are a group."),
    max_cost_micros: capSchema,
    output: outputSchema.nullish(),
    webhook: endpointNameSchema.nullish().describe("An endpoint with a secret, to tell when the batch ends or pauses."),
  })
  .meta({ id: "BatchRequest" });

export const resumeSchema = z.strictObject({ max_cost_micros: capSchema }).meta({ id: "ResumeBatch" });
export const exportSchema = z.strictObject({ output: outputSchema }).meta({ id: "ExportResults" });
export const exportedSchema = z.object({ output: z.string(), rows: z.int() }).meta({ id: "ExportedResults" });

const groupSizesSchema = z
  .object({
    count: z.int(),
    sizes: z.record(z.string(), z.int()).describe("How many groups have each number of completions."),
  })
  .meta({ id: "GroupSizes" });

const statistic = z.number().nullable();

const summarySchema = z
  .object({
    scored: z.int(),
    unscored: z.int(),
    passed: z.int().nullable().describe("Null when the scorer gives no verdicts."),
    ...{ mean: statistic, std: statistic, min: statistic, max: statistic },
    quantiles: z.record(z.string(), z.number()).describe("At 0.05, 0.25, 0.5, 0.75 and 0.95, interpolated."),
    histogram: z
      .array(z.object({ from: z.number(), to: z.number(), count: z.int() }))
      .describe("Ten equal bins. Only the last holds its `to`."),
    errors: z
      .array(
        z.object({
          code: z.string(),
          fault: z.enum(FAULTS),
          count: z.int(),
          first_row: z.int(),
          message: z.string().describe("That row's."),
        }),
      )
      .describe("The commonest first."),
  })
  .meta({ id: "BatchSummary", description: "It counts completions." });

export const batchSchema = z
  .object({
    id: z.string(),
    status: z.enum(["queued", "running", "paused", "completed", "failed", "cancelled"]),
    error: jobErrorSchema.nullable().describe("Why it failed, or paused by itself."),
    dataset: z.string(),
    scorer: scorerInfoSchema,
    group_by: z.string().nullable(),
    advantage: advantage.unwrap().unwrap().nullable(),
    progress: z.object({
      rows: z.int(),
      rows_done: z.int(),
      scored: z.int().describe("Completions that have a score."),
      failed: z.int().describe("Completions that a scorer could not score. Those of bad rows are not counted."),
      rows_per_second: z.number().nullable().describe("While it runs, and since it was last started."),
      seconds_left: z.number().nullable(),
    }),
    groups: groupSizesSchema.nullable().describe("Null until the rows have been grouped."),
    warnings: z.array(z.string()),
    cost_micros: z.int(),
    max_cost_micros: z.int().nullable(),
    summary: summarySchema.nullable().describe("Once it has ended. A cancelled batch gets it a little later."),
    output: z.string().nullable(),
    webhook: z
      .object({
        endpoint: z.string(),
        status: z.enum(["waiting", "sending", "delivered", "failed"]).describe("Of the latest event."),
        error: z.string().nullable(),
      })
      .nullable(),
    created_at: z.iso.datetime(),
    ended_at: z.iso.datetime().nullable(),
  })
  .meta({ id: "Batch" });

export const batchListSchema = z
  .object({ batches: z.array(batchSchema).describe("The newest first."), next: nextPageSchema })
  .meta({ id: "BatchList" });

export const batchEstimateSchema = estimateSchema
  .extend({
    rows: z.int(),
    completions: z.int(),
    groups: groupSizesSchema,
    warnings: z.array(z.string()),
    is_sampled: z.boolean().describe("The costs and the usage are scaled up from a sample, so neither is a bound."),
  })
  .meta({ id: "BatchEstimate" });

export const resultLineSchema = z
  .object({
    row: z.int().describe("Counted from 0."),
    id: groupIdSchema.nullable(),
    group: z.int().nullable().describe("The first row of its group. Null for a bad row."),
    results: z.array(resultSchema).describe("One for each of the row's completions."),
    details: z.record(z.string(), z.unknown()).optional().describe("What a switch or a rubric says of the group."),
  })
  .meta({ id: "ResultLine" });

export type BatchRequest = z.infer<typeof batchRequestSchema>;
export type ResumeRequest = z.infer<typeof resumeSchema>;
export type ExportRequest = z.infer<typeof exportSchema>;
export type Exported = z.infer<typeof exportedSchema>;
export type GroupSizes = z.infer<typeof groupSizesSchema>;
export type BatchSummary = z.infer<typeof summarySchema>;
export type Batch = z.infer<typeof batchSchema>;
export type BatchList = z.infer<typeof batchListSchema>;
export type BatchEstimate = z.infer<typeof batchEstimateSchema>;
export type ResultLine = z.infer<typeof resultLineSchema>;

export function hasEnded({ status }: Pick<Batch, "status">): boolean {
  return status === "completed" || status === "failed" || status === "cancelled";
}
