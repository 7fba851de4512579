import { z } from "zod";
import {
  columnSchema,
  commonMetrics,
  commonOptions,
  figureSchema,
  histogramSchema,
  labelOptions,
  optionalFigure,
  subsetFields,
} from "./metrics-common.ts";

const scaleSchema = z.enum(["probability", "logit"]);

export const preferenceOptionsSchema = z
  .strictObject({ type: z.literal("preference"), ...commonOptions })
  .meta({ id: "PreferenceOptions" });

export const preferenceMetricsSchema = z
  .object({
    task: z.literal("preference"),
    ...commonMetrics,
    accuracy: figureSchema.describe("The share of rows whose chosen completions all outscore the rejected ones."),
    ties: figureSchema.describe("The share of rows where the two score the same. They count as wrong."),
    outcomes: z
      .object({ right: z.int(), wrong: z.int(), tie: z.int(), unscored: z.int() })
      .describe("Each is an outcome."),
    subsets: z.array(z.object({ ...subsetFields, accuracy: figureSchema, ties: figureSchema, coverage: figureSchema })),
    benchmark_score: optionalFigure.describe("The benchmark's overall figure, when every one of its subsets is here."),
    benchmark: z
      .object({
        name: z.enum(["RewardBench", "RewardBench 2"]),
        sections: z.array(z.object({ name: z.string(), score: figureSchema })),
        missing_subsets: z.array(z.string()),
      })
      .nullable()
      .describe("Present when the subsets are a benchmark's."),
    margins: histogramSchema.describe("Of the chosen score less the rejected one."),
  })
  .meta({ id: "PreferenceMetrics" });

export const bestOfNOptionsSchema = z
  .strictObject({
    type: z.literal("best_of_n"),
    ...commonOptions,
    ...labelOptions,
    answers: columnSchema.describe(
      "The column of final answers, for the majority vote. By default a verifier's `details.answer`.",
    ),
  })
  .meta({ id: "BestOfNOptions" });

export const bestOfNMetricsSchema = z
  .object({
    task: z.literal("best_of_n"),
    ...commonMetrics,
    n: z.int().describe("The size of the largest group."),
    accuracy: figureSchema.describe("How often the best of a whole group is right."),
    majority: optionalFigure.describe("How often its commonest answer is. Null when no answers are known."),
    random: figureSchema.describe("How often a completion taken at random is."),
    pass_at_n: figureSchema.describe("How often any is."),
    curve: z
      .array(z.object({ k: z.int(), best_of_k: figureSchema, majority: optionalFigure, pass_at_k: figureSchema }))
      .describe("Exact means over every choice of k completions."),
    peak_k: z.int().describe("The least k at which `best_of_k` is highest."),
    drop: figureSchema.describe("What is lost from there to n."),
    hurts_past_k: z.int().nullable().describe("`peak_k`, when the interval of `drop` is above 0."),
    outcomes: z
      .object({ right: z.int(), missed: z.int(), unsolved: z.int() })
      .describe("Groups: `missed` has a right completion that is not alone at the top. Each is an outcome."),
    subsets: z.array(
      z.object({ ...subsetFields, accuracy: figureSchema, random: figureSchema, pass_at_n: figureSchema }),
    ),
  })
  .meta({ id: "BestOfNMetrics" });

export const stepsOptionsSchema = z
  .strictObject({
    type: z.literal("steps"),
    ...commonOptions,
    labels: columnSchema.describe(
      "A column with the first wrong step from 0 (-1 for none), or a list of all the wrong steps from 1. " +
        "Default `error_steps` or `label`.",
    ),
    threshold: z.number().nullish().describe("A step under it is called wrong. Default 0.5, or 0 for logits."),
  })
  .meta({ id: "StepsOptions" });

const stepFigures = {
  f1: optionalFigure.describe("ProcessBench's: the harmonic mean of the next two."),
  faulty_accuracy: optionalFigure.describe("How often the first wrong step is found."),
  clean_accuracy: optionalFigure.describe("How often a solution with no wrong step is let through."),
  prm_score: optionalFigure.describe("PRMBench's: the mean of the next two."),
  valid_f1: optionalFigure,
  wrong_f1: optionalFigure,
};

export const stepsMetricsSchema = z
  .object({
    task: z.literal("steps"),
    ...commonMetrics,
    threshold: z.number(),
    ...stepFigures,
    mean_f1: optionalFigure.describe("The mean of the subsets' F1, which ProcessBench reports as its average."),
    outcomes: z
      .object({
        ...{ right: z.int(), missed: z.int(), misplaced: z.int() },
        ...{ false_alarm: z.int(), unscored: z.int() },
      })
      .describe("Solutions. Each is an outcome."),
    subsets: z.array(z.object({ ...subsetFields, ...stepFigures })),
    sweep: z.array(z.object({ threshold: z.number(), ...stepFigures })),
    best_threshold: z.number().nullable().describe("That of the sweep with the highest F1, or else PRMBench score."),
  })
  .meta({ id: "StepsMetrics" });

export const labelsOptionsSchema = z
  .strictObject({
    type: z.literal("labels"),
    ...commonOptions,
    ...labelOptions,
    threshold: z
      .number()
      .nullish()
      .describe("The least score that accepts. By default the scorer's verdict, or else a probability of 0.5."),
    scale: scaleSchema.nullish().describe("By default `probability` when every score is from 0 to 1."),
  })
  .meta({ id: "LabelsOptions" });

const errorRates = {
  false_accepts: optionalFigure.describe("The share of wrong completions that are accepted."),
  false_rejects: optionalFigure.describe("The share of right completions that are not."),
};

const reliabilitySchema = z.array(
  z.object({
    ...{ from: z.number(), to: z.number(), count: z.int() },
    probability: z.number().nullable().describe("The bin's mean."),
    pass_rate: optionalFigure,
  }),
);

export const labelsMetricsSchema = z
  .object({
    task: z.literal("labels"),
    ...commonMetrics,
    scale: scaleSchema,
    threshold: z.number().nullable().describe("Null where the scorer's own verdicts were used."),
    auc: optionalFigure,
    accuracy: figureSchema,
    ...errorRates,
    ece: figureSchema.describe("The expected calibration error, over ten equal bins."),
    brier: figureSchema,
    outcomes: z
      .object({ true_accept: z.int(), true_reject: z.int(), false_accept: z.int(), false_reject: z.int() })
      .describe("Completions. Each is an outcome."),
    reliability: reliabilitySchema,
    sweep: z.array(z.object({ threshold: z.number(), ...errorRates })).describe("Also the points of a ROC curve."),
    subsets: z.array(z.object({ ...subsetFields, auc: optionalFigure, accuracy: figureSchema })),
    calibration: z
      .object({ slope: z.number(), intercept: z.number(), ece: figureSchema, reliability: reliabilitySchema })
      .nullable()
      .describe("The fit of sigmoid(slope * score + intercept) to the labels."),
  })
  .meta({ id: "LabelsMetrics" });

export const outputsOptionsSchema = z
  .strictObject({
    type: z.literal("outputs"),
    ...commonOptions,
    threshold: z.number().nullish().describe("The least score that passes. By default the scorer's verdict."),
    thresholds: z.array(z.number()).min(1).max(50).nullish().describe("Where to give pass rates. By default deciles."),
  })
  .meta({ id: "OutputsOptions" });

export const outputsMetricsSchema = z
  .object({
    task: z.literal("outputs"),
    ...commonMetrics,
    mean_reward: optionalFigure.describe(
      "A completion with no score counts as the lowest score, or 0 if that is less.",
    ),
    scored_mean: optionalFigure.describe("The mean of the scores alone."),
    threshold: z.number().nullable(),
    pass_rate: optionalFigure.describe("Null with neither a threshold nor verdicts."),
    pass_at_k: z.array(z.object({ k: z.int(), rate: figureSchema })),
    pass_rates: z.array(z.object({ threshold: z.number(), rate: figureSchema })),
    subsets: z.array(z.object({ ...subsetFields, mean_reward: optionalFigure, pass_rate: optionalFigure })),
    scores: histogramSchema,
  })
  .meta({ id: "OutputsMetrics" });
