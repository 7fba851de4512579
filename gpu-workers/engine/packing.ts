import { sum } from "../../shared/arithmetic.ts";
import type { Lead } from "../inference/protocol.ts";
import { fitsBatch, leadIn } from "./batching.ts";
import { PACKED_KEYS, RESIDENT_PAST_TOKENS, RUN_CELLS, RUN_TOKENS } from "./model.ts";
import { type Prefix, pathTo } from "./prefix-cache.ts";
import type { Task } from "./task-queue.ts";

/** The tokens of a task from the end of `prefix` up to `end`. */
export interface Stretch {
  task: Task;
  prefix: Prefix;
  end: number;
  lead?: Lead | undefined;
}

const MIN_RUN_TOKENS = 16;
/** A run of its own would read all the weights again, which costs about as much as this much padding in attention. */
const PADDING_CELLS_PER_STRETCH = 2 ** 14;

/** What a task computes next, given its longest cached prefix and the run so far. */
export function nextStretch(task: Task, prefix: Prefix, run: Stretch[]): Stretch {
  if (task.job.model.isBatched) return { task, prefix, end: task.tokens.length, lead: leadIn(run, task) };
  const start = prefix.length;
  const left = task.tokens.length - start;
  if (!task.job.model.isCausal) return { task, prefix, end: task.tokens.length };
  const most = Math.min(RUN_TOKENS, Math.max(MIN_RUN_TOKENS, Math.floor(RUN_CELLS / (start + RUN_TOKENS))));
  const cached = prefix.children.get(task.tokens[start] ?? -1)?.tokens;
  if (cached) {
    // The next tokens are cached, but were not read then. Only those that are read in a row are computed again.
    const isNeeded = (offset: number): boolean =>
      cached[offset] === task.tokens[start + offset] && task.reads[task.logits.length + offset] === start + offset;
    let count = 1;
    while (count < most && isNeeded(count)) count++;
    return { task, prefix, end: start + count };
  }
  // Even parts, since a short last one would cost nearly as much as a longer one.
  return { task, prefix, end: start + Math.ceil(left / Math.ceil(left / most)) };
}

/** Whether a stretch should join a run. It must finish its task, so that few tasks hold memory between runs. */
export function fitsRun(run: Stretch[], candidate: Stretch): boolean {
  const { task, prefix, end } = candidate;
  const all = [...run, candidate];
  // After a crash, running alone shows whether the task was the cause.
  if (end < task.tokens.length || all.some((stretch) => stretch.task.crashes > 0)) return false;
  if (task.job.model.isBatched) return fitsBatch(all);
  const firstToken = (stretch: Stretch): number | undefined => stretch.task.tokens[stretch.prefix.length];
  const sharesStart = (other: Stretch): boolean =>
    other.prefix === prefix && firstToken(other) === firstToken(candidate);
  if (task.job.model.isCausal && run.some(sharesStart)) return false;

  const tokensOf = (stretch: Stretch): number => stretch.end - stretch.prefix.length;
  const keys = all.length * Math.max(...all.map((stretch) => stretch.end));
  const cells = keys * Math.max(...all.map(tokensOf));
  const padding = cells - sum(all.map((stretch) => stretch.end * tokensOf(stretch)));
  return (
    sum(all.map(tokensOf)) <= RUN_TOKENS &&
    keys <= PACKED_KEYS &&
    cells <= RUN_CELLS &&
    padding <= run.length * PADDING_CELLS_PER_STRETCH &&
    pastTokens(all) <= Math.max(RESIDENT_PAST_TOKENS, ...all.map((stretch) => stretch.task.tokens.length))
  );
}

function pastTokens(run: Stretch[]): number {
  return sum([...new Set(run.flatMap(({ prefix }) => pathTo(prefix)))].map(({ tokens }) => tokens.length));
}
