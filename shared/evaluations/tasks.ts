// What a task asks of its scorers.
import { RequestError } from "../errors.ts";
import { formatCount, LIMITS } from "../limits.ts";
import { probeNameSchema } from "../schemas/audits.ts";
import { type Task, type TaskOptions, taskOptionsSchema } from "../schemas/metrics.ts";
import type { Result } from "../schemas/score.ts";
import type { Scorer } from "../schemas/scorer.ts";

/** Every task's options of where its labels are. */
export interface LabelOptions {
  labels?: string | null | undefined;
  checker?: Scorer | null | undefined;
  checker_threshold?: number | null | undefined;
}

export function labelOptionsOf(task: TaskOptions): LabelOptions {
  return task.type === "preference" || task.type === "outputs" ? {} : task;
}

export const checkerOf = (task: TaskOptions): Scorer | undefined => labelOptionsOf(task).checker ?? undefined;

/** Refuses an option that would have no effect. */
export function taskOptionsOf(given: Task): TaskOptions {
  const task = typeof given === "string" ? taskOptionsSchema.parse({ type: given }) : given;
  const { labels, checker, checker_threshold } = labelOptionsOf(task);
  if (labels != null && checker != null) {
    throw new RequestError("invalid_request", "task: give labels or a checker, not both.", "task.checker");
  }
  if (checker_threshold != null && checker == null) {
    throw new RequestError("invalid_request", "task.checker_threshold: it needs a checker.", "task.checker_threshold");
  }
  return task;
}

/** How often a scorer scores each completion. */
export function timesScored(task: TaskOptions): number {
  return task.type === "audit" ? 1 + (task.probes ?? probeNameSchema.options).length : 1;
}

/** The worker holds every score at once, to resample them. */
export function refuseTooLarge(task: TaskOptions, completions: number, scorers: number): void {
  const scores = completions * timesScored(task) * scorers;
  if (scores <= LIMITS.evaluationScores) return;
  const counts = `${formatCount(scores)} scores, over the limit of ${formatCount(LIMITS.evaluationScores)}`;
  const message = `The evaluation would have ${counts}. Use a sample of the dataset, or fewer scorers or probes.`;
  throw new RequestError("limit_exceeded", message, "dataset");
}

/** Whether a scorer gives steps or verdicts shows only in its results. A shard that is refused is not charged. */
export function refuseUnfit(task: TaskOptions, isChecker: boolean, scorer: string, results: Result[]): void {
  const scored = results.filter(({ score }) => score !== null);
  const lacks = (field: keyof Result): boolean =>
    scored.length > 0 && scored.every((each) => each[field] === undefined);
  if (isChecker && labelOptionsOf(task).checker_threshold == null && lacks("passed")) {
    const message = `The checker ${scorer} gives scores and no verdicts. Give the task a checker_threshold.`;
    throw new RequestError("invalid_request", message, "task.checker_threshold");
  }
  if (task.type === "steps" && lacks("steps")) {
    const message = `The scorer ${scorer} gives no score for each step. Use a process reward model, or a recipe with \`steps\`.`;
    throw new RequestError("invalid_request", message, "scorer");
  }
}

export function labelFrom(task: TaskOptions, { score, passed }: Result): boolean | null {
  const { checker_threshold } = labelOptionsOf(task);
  if (score === null) return null;
  return checker_threshold == null ? (passed ?? null) : score >= checker_threshold;
}
