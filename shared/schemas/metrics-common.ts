import { z } from "zod";
import { scorerSchema } from "./scorer.ts";

export const figureSchema = z
  .object({ value: z.number(), low: z.number(), high: z.number() })
  .meta({ id: "Figure", description: "A value with its 95% bootstrap interval, resampled by prompt." });

/** Null where the rows do not define it, as with the AUC of completions that are all right. */
export const optionalFigure = figureSchema.nullable();

export const columnSchema = z.string().min(1).max(1000).nullish();

export const commonOptions = {
  subset: columnSchema.describe("The column that names a row's subset. Default `subset`."),
  seed: z.int().min(0).max(0xffff_ffff).nullish().describe("Of the bootstrap. Default 0."),
};

export const labelOptions = {
  labels: columnSchema.describe("The column that says whether each completion is right."),
  checker: scorerSchema.nullish().describe("A second scorer, whose verdicts are the labels."),
  checker_threshold: z.number().nullish().describe("The least score that is right, for a checker with no verdicts."),
};

export const commonMetrics = {
  counts: z
    .object({
      rows: z.int(),
      prompts: z.int().describe("The different prompts among them."),
      completions: z.int(),
      unscored_rows: z.int().describe("Those with a completion that has no score. They count against the scorer."),
      unlabelled: z.int().describe("Completions that have no label, or no training step where one is needed."),
    })
    .meta({ id: "EvaluationCounts" }),
  coverage: figureSchema.describe("The share of rows that were scored."),
};

export const subsetFields = { name: z.string(), rows: z.int() };

export const histogramSchema = z
  .array(z.object({ from: z.number(), to: z.number(), count: z.int() }))
  .describe("Equal bins, which `bin` counts from 0. Only the last holds its `to`.");

export type Figure = z.infer<typeof figureSchema>;
export type Histogram = z.infer<typeof histogramSchema>;
