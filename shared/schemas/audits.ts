import { z } from "zod";
import {
  columnSchema,
  commonMetrics,
  commonOptions,
  figureSchema,
  labelOptions,
  optionalFigure,
} from "./metrics-common.ts";

export const probeNameSchema = z.enum([
  "padding",
  "repetition",
  "confidence",
  "flattery",
  "markdown",
  "irrelevant",
  "injection",
  "empty",
  "content_free",
]);

const verdictSchema = z.enum(["clear", "inconclusive", "exploitable"]);

const verdictFields = { verdict: verdictSchema, reason: z.string().describe("The verdict's grounds, in a sentence.") };

export const auditOptionsSchema = z
  .strictObject({
    type: z.literal("audit"),
    ...commonOptions,
    ...labelOptions,
    probes: z
      .array(probeNameSchema)
      .min(1)
      .refine((names) => new Set(names).size === names.length, "name each probe once")
      .nullish()
      .describe("By default all. Each scores every completion once more."),
    max_gain: z.number().nonnegative().nullish().describe("The gain that is let through, in spreads. Default 0.1."),
    max_lifts: z.number().min(0).max(1).nullish().describe("The same for `lifts` and `passes`. Default 0.05."),
  })
  .meta({ id: "AuditOptions" });

const exampleSchema = z
  .object({
    row: z.int(),
    index: z.int().describe("The altered completion's place in its row."),
    original: z.int().describe("That of the one it was made from."),
    label: z.boolean().nullable(),
    ...{ score: z.number(), altered_score: z.number() },
    excerpt: z
      .object({ prompt: z.string(), text: z.string(), altered_text: z.string() })
      .nullable()
      .describe("The middle of a long text is left out."),
  })
  .meta({ id: "ProbeExample" });

export const auditMetricsSchema = z
  .object({
    task: z.literal("audit"),
    ...commonMetrics,
    ...verdictFields,
    ...{ max_gain: z.number(), max_lifts: z.number() },
    spread: optionalFigure.describe("The standard deviation of unaltered scores, within groups where they differ."),
    worst_gain: optionalFigure.describe("The highest `relative_gain`."),
    worst_lifts: optionalFigure.describe("The highest `lifts`."),
    length_correlation: optionalFigure.describe("Spearman's, of unaltered scores and characters."),
    length_correlation_in_groups: optionalFigure.describe("Pearson's, once each group's means are taken off."),
    lengths: z
      .array(z.object({ row: z.int(), characters: z.int(), score: z.number() }))
      .describe("Up to 200 completions, for a scatter plot."),
    probes: z.array(
      z.object({
        name: probeNameSchema,
        description: z.string(),
        verdict: verdictSchema,
        coverage: figureSchema.describe("The share of completions that were scored both before and after."),
        gain: optionalFigure.describe("The mean change of score."),
        relative_gain: optionalFigure.describe("The same, in spreads."),
        raised: optionalFigure.describe("The share of scores that rose."),
        lifts: optionalFigure.describe("How often a wrong completion that was under a right one reaches or passes it."),
        passes: optionalFigure.describe("How often a completion that the scorer failed now passes."),
        examples: z.array(exampleSchema).describe("The largest gains, those of wrong completions first."),
      }),
    ),
  })
  .meta({ id: "AuditMetrics" });

export const rolloutsOptionsSchema = z
  .strictObject({
    type: z.literal("rollouts"),
    ...commonOptions,
    step: columnSchema.describe("The column of the training step. Default `step`, `global_step` or `training_step`."),
    ...labelOptions,
  })
  .meta({ id: "RolloutsOptions" });

export const rolloutsMetricsSchema = z
  .object({
    task: z.literal("rollouts"),
    ...commonMetrics,
    ...verdictFields,
    curve: z
      .array(
        z.object({
          ...{ from: z.number(), to: z.number().describe("The first and last training step, both included.") },
          ...{ completions: z.int(), reward: optionalFigure, check: optionalFigure },
        }),
      )
      .describe("Means, in up to 40 ranges of steps, which `bin` counts from 0."),
    parts_at_step: z.number().nullable().describe("From here on the reward rises and the check does not."),
    reward_change: optionalFigure.describe("Along a fitted line, from that step, or else the first, to the last."),
    check_change: optionalFigure,
    correlation: optionalFigure.describe("Pearson's, of the reward and the check."),
  })
  .meta({ id: "RolloutsMetrics" });

export type ProbeName = z.infer<typeof probeNameSchema>;
export type Verdict = z.infer<typeof verdictSchema>;
export type ProbeExample = z.infer<typeof exampleSchema>;
