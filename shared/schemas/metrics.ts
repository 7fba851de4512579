import { z } from "zod";
import { auditMetricsSchema, auditOptionsSchema, rolloutsMetricsSchema, rolloutsOptionsSchema } from "./audits.ts";
import { figureSchema } from "./metrics-common.ts";
import {
  bestOfNMetricsSchema,
  bestOfNOptionsSchema,
  labelsMetricsSchema,
  labelsOptionsSchema,
  outputsMetricsSchema,
  outputsOptionsSchema,
  preferenceMetricsSchema,
  preferenceOptionsSchema,
  stepsMetricsSchema,
  stepsOptionsSchema,
} from "./metrics-tasks.ts";

export { type Figure, figureSchema } from "./metrics-common.ts";

export const taskNameSchema = z.enum(["preference", "best_of_n", "steps", "labels", "outputs", "audit", "rollouts"]);

export const taskOptionsSchema = z.discriminatedUnion("type", [
  preferenceOptionsSchema,
  bestOfNOptionsSchema,
  stepsOptionsSchema,
  labelsOptionsSchema,
  outputsOptionsSchema,
  auditOptionsSchema,
  rolloutsOptionsSchema,
]);

export const taskSchema = z
  .union([taskNameSchema, taskOptionsSchema])
  .describe("A task's name, or an object with it as `type` and its options.");

export const outcomeSchema = z.enum([
  ...(["right", "wrong", "unscored", "unlabelled", "tie", "missed", "unsolved", "misplaced", "false_alarm"] as const),
  ...(["true_accept", "true_reject", "false_accept", "false_reject", "passed", "failed", "gained", "lifted"] as const),
]);

export const metricsSchema = z.discriminatedUnion("task", [
  preferenceMetricsSchema,
  bestOfNMetricsSchema,
  stepsMetricsSchema,
  labelsMetricsSchema,
  outputsMetricsSchema,
  auditMetricsSchema,
  rolloutsMetricsSchema,
]);

export const differenceSchema = z
  .record(z.string(), figureSchema)
  .describe("For each figure at the top of `metrics`: this scorer's less the first's, with a paired interval.");

/** The figure that sums a task up. */
export const HEADLINES = {
  preference: "accuracy",
  best_of_n: "accuracy",
  steps: "f1",
  labels: "auc",
  outputs: "mean_reward",
  audit: "worst_gain",
  rollouts: "check_change",
} as const satisfies { [Name in TaskName]: keyof MetricsOf<Name> };

export type TaskName = z.infer<typeof taskNameSchema>;
export type Task = z.infer<typeof taskSchema>;
export type TaskOptions = z.infer<typeof taskOptionsSchema>;
export type OptionsOf<Name extends TaskName> = Extract<TaskOptions, { type: Name }>;
export type Outcome = z.infer<typeof outcomeSchema>;
export type Metrics = z.infer<typeof metricsSchema>;
export type MetricsOf<Name extends TaskName> = Extract<Metrics, { task: Name }>;
export type Difference = z.infer<typeof differenceSchema>;
