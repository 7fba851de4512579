import type { EngineModel } from "./model.ts";
import type { Prefix } from "./prefix-cache.ts";

export interface Sequence {
  /** For a causal model, these end at the last read. */
  tokens: Int32Array;
  types: Int32Array;
  /** The positions at which logits are wanted, in order. */
  reads: number[];
  /** For a language model: the tokens whose logits each read is for. */
  asked?: number[][] | undefined;
  /** Equal for sequences with the same prompt. It guides the order of work, and never a result. */
  promptKey: string;
}

/** The sequences that one request submitted together. */
export interface Job {
  model: EngineModel;
  /** Whose time it takes, and whose cached prefixes its tasks share. */
  account: string;
  /** Each of its tasks starts from nothing. */
  skipsCache: boolean;
  tasks: Task[];
  /** The tokens of the tasks that are still queued. */
  queuedTokens: number;
}

export interface Task extends Sequence {
  job: Job;
  /** One for each read that is done. */
  logits: Float32Array[];
  /** How many of its tokens were computed for it, and not found in the cache. */
  computedTokens: number;
  crashes: number;
}

/** The queued tasks that share a prompt, whichever requests they came in. */
interface Siblings {
  key: string;
  tasks: Set<Task>;
  queuedTokens: number;
  joined: number;
  lastFinished: Prefix | undefined;
}

/** Beyond this many, siblings go to the back, so that one prompt sent for ever cannot hold the front. */
const MAX_SIBLINGS = 64;

/** Keeps an account's tasks with one prompt together, so that it is still cached when each has its turn. */
export class TaskQueue {
  readonly #inOrder = new Set<Siblings>();
  readonly #joinable = new Map<string, Siblings>();
  readonly #siblingsOf = new Map<Task, Siblings>();
  readonly #counts = new Map<EngineModel, number>();

  add(task: Task): void {
    const { job } = task;
    const key = `${job.skipsCache} ${job.model.name} ${task.promptKey}`;
    let siblings = this.#joinable.get(key);
    if (!siblings || siblings.joined >= MAX_SIBLINGS) {
      siblings = { key, tasks: new Set(), queuedTokens: 0, joined: 0, lastFinished: undefined };
      this.#joinable.set(key, siblings);
      this.#inOrder.add(siblings);
    }
    siblings.joined++;
    siblings.tasks.add(task);
    this.#siblingsOf.set(task, siblings);
    this.#count(task, siblings, 1);
  }

  /** `finishedAt` is where the task ended, which holds the prompt for its siblings. */
  remove(task: Task, finishedAt?: Prefix): void {
    const siblings = this.#siblingsOf.get(task);
    if (!siblings) return;
    this.#siblingsOf.delete(task);
    this.#count(task, siblings, -1);
    siblings.tasks.delete(task);
    siblings.lastFinished = finishedAt ?? siblings.lastFinished;
    if (siblings.tasks.size > 0) return;
    this.#inOrder.delete(siblings);
    if (this.#joinable.get(siblings.key) === siblings) this.#joinable.delete(siblings.key);
  }

  get isEmpty(): boolean {
    return this.#siblingsOf.size === 0;
  }

  has(task: Task): boolean {
    return this.#siblingsOf.has(task);
  }

  hasWorkFor(model: EngineModel): boolean {
    return this.#counts.has(model);
  }

  /** Prefixes that queued tasks are known to need. */
  wantedPrefixes(): Prefix[] {
    return [...this.#inOrder].flatMap(({ lastFinished }) => lastFinished ?? []);
  }

  *oldestFirst(): Generator<Task> {
    for (const siblings of this.#inOrder) yield* siblings.tasks;
  }

  /** A small group of a large request counts as large, or it would hold up the requests that really are short. */
  *shortestFirst(): Generator<Task> {
    const sized = [...this.#inOrder].map(({ tasks, queuedTokens }) => {
      let shortestJob = Infinity;
      for (const { job } of tasks) shortestJob = Math.min(shortestJob, job.queuedTokens);
      return { tasks, size: Math.max(queuedTokens, shortestJob) };
    });
    for (const { tasks } of sized.sort((a, b) => a.size - b.size)) {
      yield* [...tasks].sort((a, b) => a.job.queuedTokens - b.job.queuedTokens || a.tokens.length - b.tokens.length);
    }
  }

  #count({ job, tokens }: Task, siblings: Siblings, sign: 1 | -1): void {
    job.queuedTokens += sign * tokens.length;
    siblings.queuedTokens += sign * tokens.length;
    const count = (this.#counts.get(job.model) ?? 0) + sign;
    if (count > 0) this.#counts.set(job.model, count);
    else this.#counts.delete(job.model);
  }
}
