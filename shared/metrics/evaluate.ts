import { audit } from "../audit/audit.ts";
import { rollouts } from "../audit/rollouts.ts";
import { RequestError } from "../errors.ts";
import type { Measured } from "../file-protocol.ts";
import { groupedBy } from "../grouped-by.ts";
import { formatCount } from "../limits.ts";
import type { Difference, Figure, Metrics, TaskName, TaskOptions } from "../schemas/metrics.ts";
import { Bootstrap, intervalOf } from "./bootstrap.ts";
import type { Case, Mark } from "./cases.ts";
import { meanOf } from "./statistics.ts";
import { isScored, type PlacedCase, type TaskDefinition } from "./task.ts";
import { bestOfN } from "./tasks/best-of-n.ts";
import { labels } from "./tasks/labels.ts";
import { outputs } from "./tasks/outputs.ts";
import { preference } from "./tasks/preference.ts";
import { steps } from "./tasks/steps.ts";

const TASKS: { [Name in TaskName]: TaskDefinition<Name> } = {
  preference,
  best_of_n: bestOfN,
  steps,
  labels,
  outputs,
  audit,
  rollouts,
};

/** With fewer prompts, a bootstrap's intervals are too narrow. */
const FEW_PROMPTS = 30;

interface Resampled extends Omit<Measured, "difference"> {
  /** Each figure at the top of `metrics`, with its value in every resample. */
  figures: Map<string, { value: number; draws: Float64Array }>;
}

/** Every scorer has the same cases, in the same order. */
export function evaluate(options: TaskOptions, casesByScorer: Case[][]): Measured[] {
  const measured = casesByScorer.map((cases) => measure(options, cases));
  return measured.map((each, place) => ({
    metrics: each.metrics,
    difference: place === 0 ? null : differenceOf(each, measured[0] as Resampled),
    warnings: each.warnings,
  }));
}

/** What each of a case's items counts towards, so that a figure can lead to its rows. */
export function marksOf(metrics: Metrics, each: Case): Mark[] {
  return definitionOf(metrics.task).marks(each, metrics);
}

function definitionOf(name: TaskName): TaskDefinition<TaskName> {
  return TASKS[name] as TaskDefinition<TaskName>;
}

function measure(options: TaskOptions, given: Case[]): Resampled {
  if (given.length === 0) throw new RequestError("invalid_request", "The dataset has no rows to evaluate.");
  const task = definitionOf(options.type);
  const { cases, prompts } = withUnits(given, task);
  const bootstrap = new Bootstrap(prompts, options.seed ?? 0);
  const rows = cases.flatMap(({ unit, items }) => {
    const own = items.filter(({ probe }) => !probe);
    return [...groupedBy(own, ({ row }) => row).values()].map((ofRow) => {
      return { unit, completions: ofRow.length, isScored: ofRow.every(task.isScored ?? isScored) };
    });
  });
  const coverage = bootstrap.figure(meanOf(bootstrap, rows, (row) => row.isScored));
  const unlabelled = cases.flatMap(task.unlabelled);
  const counts = {
    ...{ rows: rows.length, prompts, completions: rows.reduce((total, row) => total + row.completions, 0) },
    ...{ unscored_rows: rows.filter((row) => !row.isScored).length, unlabelled: unlabelled.length },
  };

  const warnings: string[] = [];
  if (prompts < FEW_PROMPTS) warnings.push(`With under ${FEW_PROMPTS} prompts, the intervals are likely too narrow.`);
  if (unlabelled[0]) {
    const where = `${formatCount(unlabelled.length)}, the first in row ${unlabelled[0].row}`;
    warnings.push(`Completions that lack what the task reads, such as a label: ${where}. They are left out.`);
  }
  const context = { bootstrap, coverage: coverage.value, warn: (message: string) => void warnings.push(message) };
  const metrics = { task: options.type, counts, coverage, ...task.measure(cases, options, context) } as Metrics;
  const figures = Object.entries(metrics).flatMap(([name, figure]) => {
    const draws = bootstrap.drawsOf(figure);
    return draws ? [[name, { value: (figure as Figure).value, draws }] as const] : [];
  });
  return { metrics, warnings, figures: new Map(figures) };
}

/** Numbers the prompts in the order in which they first come. */
function withUnits(given: Case[], task: TaskDefinition<TaskName>): { cases: PlacedCase[]; prompts: number } {
  const units = new Map<unknown, number>();
  const cases = given.map((each) => {
    const own = task.unitKey?.(each);
    const key = own === undefined ? (each.prompt ?? each) : `\0${own}`;
    const unit = units.get(key) ?? units.size;
    units.set(key, unit);
    return { ...each, unit };
  });
  return { cases, prompts: units.size };
}

function differenceOf(other: Resampled, first: Resampled): Difference {
  const entries = [...other.figures].flatMap(([name, { value, draws }]) => {
    const base = first.figures.get(name);
    if (!base) return [];
    const paired = draws.map((draw, index) => draw - (base.draws[index] as number));
    return [[name, intervalOf(value - base.value, paired)]];
  });
  return Object.fromEntries(entries);
}
