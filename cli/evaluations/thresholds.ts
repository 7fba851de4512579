// Bounds on an evaluation's figures, for a CI job. A bound that cannot be checked is never met.
import { InvalidArgumentError } from "commander";
import { z } from "zod";
import { MIN_COVERAGE, percent } from "../../shared/audit/verdict.ts";
import { isTransient } from "../../shared/errors.ts";
import { figureSchema, HEADLINES, metricsSchema, type TaskName } from "../../shared/schemas/metrics.ts";
import { wordingOf } from "../../shared/views/evaluations/figures.ts";
import { scorerNames } from "../../shared/views/evaluations/measured.ts";
import type { Evaluation, Figure } from "../client/index.ts";

export interface Bound {
  /** Undefined for the task's main figure. */
  metric: string | undefined;
  value: number;
}

export interface ThresholdFlags {
  failUnder?: Bound[];
  failOver?: Bound[];
  failOn?: "exploitable" | "inconclusive";
}

export interface Threshold {
  side: "under" | "over";
  /** As it was written. */
  metric: string;
  keys: string[];
  end: keyof Figure;
  value: number;
}

/** Stands for a list's item in a figure's name, and is the field that picks the item. */
const ITEM_FIELDS = ["name", "k"];
const DIFFERENCE = "difference";
/** Every other figure is a share or a correlation, where a bound such as 5 could never be passed. */
const UNBOUNDED = /reward|^scored_mean$|gain$|^spread$/;

/** Adds one `[METRIC=]VALUE` to those before it. */
export function boundArgument(text: string, before: Bound[] = []): Bound[] {
  const [, metric, digits, isPercent] = /^(?:(.+)=)?([-+]?(?:\d+\.?\d*|\.\d+))(%)?$/s.exec(text) ?? [];
  if (digits === undefined) throw new InvalidArgumentError("Give METRIC=VALUE, as in accuracy=0.8 or accuracy=80%.");
  // Dividing would make 8.2% a little less than 0.082.
  return [...before, { metric, value: Number(isPercent ? `${digits}e-2` : digits) }];
}

/** Refuses a name that the task has no figure for, so that a slip is found before anything is scored. */
export function thresholdsOf(flags: ThresholdFlags, task: TaskName, isCompared: boolean): Threshold[] {
  if (flags.failOn && task !== "audit" && task !== "rollouts") {
    throw new Error(`--fail-on is for an audit's verdict, and the task ${task} has none. Use --fail-under.`);
  }
  const names = figureNames(metricsSchema.options.find(({ shape }) => shape.task.value === task));
  const differences = names.filter((keys) => keys.length === 1).map((keys) => [DIFFERENCE, ...keys]);

  function thresholdOf(side: Threshold["side"], { metric = mainFigure(task, side), value }: Bound): Threshold {
    const [, name = "", end = "value"] = /^(.*?)(?:\.(value|low|high))?$/s.exec(metric) ?? [];
    const keys = [...names, ...differences].map((pattern) => keysOf(name, pattern)).find(Boolean);
    const refusal = (problem: string): Error => new Error(`--fail-${side} ${metric}: ${problem}`);
    if (!keys) {
      throw refusal(`the task ${task} has no such figure. It has ${names.map((each) => each.join(".")).join(", ")}.`);
    }
    if (keys[0] === DIFFERENCE && !isCompared) throw refusal("there is no other scorer. Give --compare.");
    if (Math.abs(value) > 1 && !UNBOUNDED.test(keys.at(-1) ?? "")) {
      throw refusal(`it is at most 1. For a percentage write ${value}%.`);
    }
    return { side, metric, keys, end: end as keyof Figure, value };
  }
  return [
    ...(flags.failUnder ?? []).map((bound) => thresholdOf("under", bound)),
    ...(flags.failOver ?? []).map((bound) => thresholdOf("over", bound)),
  ];
}

/** A sentence for each that the evaluation misses. */
export function missedThresholds(
  evaluation: Evaluation,
  thresholds: Threshold[],
  failOn: ThresholdFlags["failOn"],
): string[] {
  const { metrics, comparisons } = evaluation;
  const [, ...compared] = scorerNames(evaluation);
  const missed = thresholds.flatMap((threshold) =>
    threshold.keys[0] === DIFFERENCE
      ? comparisons.flatMap((comparison, index) => miss(comparison, threshold, ` of ${compared[index]}`))
      : miss(metrics, threshold, ""),
  );
  if (thresholds.length > 0 || failOn) missed.push(...aboutThinEvidence(evaluation, thresholds));
  if (!failOn || !metrics || !("verdict" in metrics)) return missed;
  const fails = metrics.verdict === "exploitable" || metrics.verdict === failOn;
  return fails ? [...missed, `The verdict is ${metrics.verdict}.`] : missed;
}

/** Unscored rows lower most figures. In these cases they do not, so an outage would pass for a good result. */
function aboutThinEvidence({ metrics, checker, summary }: Evaluation, thresholds: Threshold[]): string[] {
  const shares: [what: string, share: number][] = [];
  if (metrics && "verdict" in metrics) shares.push(["The audit scored only", metrics.coverage.value]);
  if (checker?.scoring) {
    const { scored, failed } = checker.scoring;
    shares.push(["The checker labelled only", scored / (scored + failed)]);
  }
  if (summary && thresholds.some(({ keys }) => keys[0] === DIFFERENCE)) {
    const outages = summary.errors.filter(isTransient);
    const lost = outages.reduce((total, { count }) => total + count, 0);
    shares.push(["The first scorer answered for only", 1 - lost / (summary.scored + summary.unscored)]);
  }
  return shares
    .filter(([, share]) => share < MIN_COVERAGE)
    .map(
      ([what, share]) => `${what} ${percent(share)} of the dataset, and a threshold needs ${percent(MIN_COVERAGE)}.`,
    );
}

function miss(root: unknown, { side, metric, keys, end, value }: Threshold, whose: string): string[] {
  const found = (keys.reduce(childOf, root) as Figure | null | undefined)?.[end];
  if (found === undefined) return [`${metric}${whose} is not defined by these rows, so it cannot meet ${value}.`];
  const meets = side === "under" ? found >= value : found <= value;
  if (meets) return [];
  const short = Number(found.toPrecision(4));
  return [
    `${metric}${whose} is ${(side === "under" ? short < value : short > value) ? short : found}, which is ${side} ${value}.`,
  ];
}

function childOf(parent: unknown, key: string): unknown {
  if (!Array.isArray(parent)) return (parent as Record<string, unknown> | null | undefined)?.[key];
  const nameOf = (item: Record<string, unknown>): string => `${item.name ?? item.k}`;
  const item = parent.find((each) => nameOf(each) === key);
  if (item) return item;
  const known = parent.slice(0, 50).map(nameOf).join(", ") || "none";
  throw new Error(`A threshold names "${key}", which this evaluation does not have. It has ${known}.`);
}

/** A bound on the good side of the main figure is more likely a slip than meant. */
function mainFigure(task: TaskName, side: Threshold["side"]): string {
  const name = HEADLINES[task];
  if (wordingOf(task, name).better !== (side === "under" ? "lower" : "higher")) return name;
  throw new Error(`--fail-${side} would fail a good ${name}. If that is meant, write ${name}=VALUE.`);
}

/** Such as ["subsets", "NAME", "accuracy"]. */
function figureNames(schema: unknown): string[][] {
  if (schema instanceof z.ZodNullable) return figureNames(schema.unwrap());
  if (schema instanceof z.ZodArray && schema.element instanceof z.ZodObject) {
    const { element } = schema;
    const field = ITEM_FIELDS.find((each) => each in element.shape);
    return field ? figureNames(element).map((keys) => [field.toUpperCase(), ...keys]) : [];
  }
  if (!(schema instanceof z.ZodObject)) return [];
  if (schema.shape.value === figureSchema.shape.value) return [[]];
  return Object.entries(schema.shape).flatMap(([key, field]) => figureNames(field).map((keys) => [key, ...keys]));
}

/** An item's name can have dots of its own. */
function keysOf(name: string, pattern: string[]): string[] | undefined {
  const parts = pattern.map((key) => (ITEM_FIELDS.includes(key.toLowerCase()) ? "(.+)" : `(${key})`));
  return new RegExp(`^${parts.join("\\.")}$`, "s").exec(name)?.slice(1);
}
