import { Shares } from "../fairness/shares.ts";
import type { Release, Run, RunOutput, Segment } from "../inference/protocol.ts";
import { type AccountQueue, AccountQueues } from "./account-queues.ts";
import { type EngineModel, RESIDENT_PAST_TOKENS } from "./model.ts";
import { fitsRun, nextStretch, type Stretch } from "./packing.ts";
import { type Eviction, type Prefix, PrefixCache, pathTo } from "./prefix-cache.ts";
import { Residency } from "./residency.ts";
import type { Job, Task } from "./task-queue.ts";

export interface Budgets {
  /** For models, running sequences and the cache together. */
  memoryBytes: number;
  cacheBytes: number;
}

export interface PlannedRun extends Run {
  account: string;
  model: EngineModel;
  stretches: Stretch[];
}

/** What to do next, in this order. */
export interface Step {
  /** Tasks that the cache answered. */
  finished: Task[];
  unload: EngineModel[];
  releases: Map<EngineModel, Release>;
  load: EngineModel[];
  run: PlannedRun | undefined;
}

/** How many tasks are tried for a run that already has one. */
const MAX_CANDIDATES = 32;
const MAX_BATCH_CANDIDATES = 512;
/** How far others get ahead before an account claims their memory. Changing models then takes little of the time. */
const PATIENCE_IN_LOADS = 4;
const MIN_PATIENCE_MS = 500;

/**
 * Decides what runs, loads and unloads, and does none of it. Each run goes to the account that has had the least
 * time. An account's runs alternate between its oldest task, so that nothing starves, and its shortest request, so
 * that it waits for one run and not for a long request.
 * No task knows of another's prompt: each finds in the cache what an earlier one left there.
 */
export class Scheduler {
  readonly #queues = new AccountQueues();
  readonly #shares = new Shares();
  readonly #cache = new PrefixCache();
  readonly #residency: Residency;
  readonly #cacheBytes: number;
  readonly #retired = new WeakSet<EngineModel>();
  readonly #pastCapacities = new WeakMap<EngineModel, number>();
  /** For whom each model was last loaded, and how long that took. */
  readonly #loads = new WeakMap<EngineModel, { account: string; ms: number }>();
  #unwantedBlocks: Eviction[] = [];
  /** Until this account's oldest task has memory, no other task starts. */
  #claimant: AccountQueue | undefined;
  #lastBlock = 0;

  constructor({ memoryBytes, cacheBytes }: Budgets) {
    this.#residency = new Residency(memoryBytes);
    this.#cacheBytes = cacheBytes;
  }

  submit(job: Job): void {
    for (const task of job.tasks) this.#queues.add(task);
  }

  withdraw(task: Task): void {
    this.#leave(task, this.#residency.started.get(task));
  }

  /** Unloads a model as soon as it has no work. */
  retire(model: EngineModel): void {
    this.#retired.add(model);
  }

  loaded(model: EngineModel, ms: number): void {
    this.#residency.use(model);
    const load = this.#loads.get(model);
    if (!load) return;
    load.ms = ms;
    this.#shares.charge(load.account, ms);
  }

  /** Records how long a run took, whether or not it gave an output. */
  charge({ account }: PlannedRun, ms: number): void {
    this.#shares.charge(account, ms);
  }

  /** The model's process is gone, and its cache with it. Its tasks stay queued, and start again. */
  lost(model: EngineModel): void {
    this.#residency.remove(model);
    this.#cache.clear(model);
    this.#pastCapacities.delete(model);
    this.#unwantedBlocks = this.#unwantedBlocks.filter((unwanted) => unwanted.model !== model);
  }

  /** Must not be called again until the step's run is completed or its model is lost. */
  next(): Step {
    const step: Step = { finished: [], unload: [], releases: new Map(), load: [], run: undefined };
    const stretches = this.#choose(step);
    for (const [model, state] of this.#residency.models) {
      if (state === "ready" && this.#retired.has(model) && this.#queues.using(model).length === 0)
        this.#unload(model, step);
    }
    if (stretches[0]) {
      const { account, model } = stretches[0].task.job;
      this.#residency.use(model);
      const segments = stretches.map((stretch) => this.#segmentOf(stretch));
      step.run = { account, model, stretches, segments, pastCapacity: this.#residency.pastCapacity(model) };
    }
    this.#release(step);
    return step;
  }

  /** Records a run's output, and returns the tasks that it finished. */
  complete({ model, stretches, segments }: PlannedRun, output: RunOutput): Task[] {
    const finished: Task[] = [];
    for (const [index, { task, prefix, lead }] of stretches.entries()) {
      const { tokens, block } = segments[index] as Segment;
      for (const logits of output[index] ?? []) task.logits.push(logits);
      task.computedTokens += tokens.length - (lead?.sharedTokens ?? 0);
      let reached: Prefix | undefined;
      if (model.isCausal && !model.isBatched) {
        if (prefix.children.has(tokens[0] ?? -1)) this.#unwantedBlocks.push({ model, block, rows: 0 });
        else this.#cache.extend(prefix, tokens, block);
        reached = this.#cache.match(prefix, task);
      }
      if (!this.#queues.has(task)) continue;
      if (reached && !isDone(task)) this.#residency.started.set(task, reached);
      else finished.push(this.#leave(task, reached));
    }
    return finished;
  }

  /** An account that lacks memory lets the others run until they are well ahead, and then claims it. */
  #choose(step: Step): Stretch[] {
    const queues = this.#shares.neediestFirst(this.#queues.accounts()).flatMap((name) => this.#queues.of(name) ?? []);
    const [neediest] = queues;
    if (this.#claimant && !queues.includes(this.#claimant)) this.#claimant = undefined;
    if (!neediest) return [];
    if (!this.#claimant) {
      const patienceMs = this.#patienceMs(neediest);
      const level = queues.filter(({ account }) => this.#shares.leadMs(account) < patienceMs);
      const run = this.#firstRun(level, step);
      if (run) return run;
      if (level.some(({ isOldestStarved }) => !isOldestStarved))
        return this.#firstRun(queues.slice(level.length), step) ?? [];
      this.#claimant = neediest;
    }
    return this.#firstRun(new Set([this.#claimant, ...queues]), step) ?? [];
  }

  #patienceMs({ tasks }: AccountQueue): number {
    const [oldest] = tasks.oldestFirst();
    const models = [...this.#residency.models.keys(), ...(oldest ? [oldest.job.model] : [])];
    return Math.max(MIN_PATIENCE_MS, ...models.map((model) => PATIENCE_IN_LOADS * (this.#loads.get(model)?.ms ?? 0)));
  }

  /** An answer from the cache ends the step too, since its account may have no more work. */
  #firstRun(queues: Iterable<AccountQueue>, step: Step): Stretch[] | undefined {
    for (const queue of queues) {
      const run = this.#runOf(queue, step);
      if (queue === this.#claimant && !queue.isOldestStarved) this.#claimant = undefined;
      if (run.length > 0) queue.isOldestTurn = !queue.isOldestTurn;
      if (run.length > 0 || step.finished.length > 0) return run;
    }
    return undefined;
  }

  #runOf(queue: AccountQueue, step: Step): Stretch[] {
    const { started } = this.#residency;
    const run: Stretch[] = [];
    const [oldest] = queue.tasks.oldestFirst();
    const isOldestFirst = queue.isOldestTurn || queue.isOldestStarved;
    queue.isOldestStarved = false;
    let candidates = 0;
    for (const task of isOldestFirst ? queue.tasks.oldestFirst() : queue.tasks.shortestFirst()) {
      const { model, account, skipsCache } = task.job;
      const mostCandidates = run[0]?.task.job.model.isBatched ? MAX_BATCH_CANDIDATES : MAX_CANDIDATES;
      if (run.length > 0 && ++candidates > mostCandidates) break;
      if (run.length > 0 && model !== run[0]?.task.job.model) continue;
      if (!started.has(task) && !this.#makeReady(task, queue, task === oldest && run.length === 0, step)) continue;

      const prefix = this.#cache.match(started.get(task) ?? this.#cache.root(model, skipsCache ? null : account), task);
      if (isDone(task)) {
        step.finished.push(this.#leave(task, prefix));
        continue;
      }
      const stretch = nextStretch(task, prefix, run);
      if (run.length > 0 && !fitsRun(run, stretch)) continue;
      run.push(stretch);
      started.set(task, prefix);
    }
    return run;
  }

  /**
   * Whether a task can start now. Only the oldest may unload a model that has work, and another account's only by a
   * claim, or two would take turns loading.
   */
  #makeReady(task: Task, queue: AccountQueue, isOldest: boolean, step: Step): boolean {
    const { model, account } = task.job;
    if (queue.isOldestStarved || (this.#claimant && this.#claimant !== queue)) return false;
    if (this.#residency.models.get(model) === "loading") return false;
    const unloaded = this.#residency.roomFor(task, (other) =>
      this.#queues.using(other).every((user) => isOldest && (user === queue || queue === this.#claimant)),
    );
    if (!unloaded) {
      queue.isOldestStarved = isOldest;
      return false;
    }
    for (const other of unloaded) this.#unload(other, step);
    if (this.#residency.models.has(model)) return true;
    this.#residency.models.set(model, "loading");
    this.#loads.set(model, { account, ms: this.#loads.get(model)?.ms ?? 0 });
    step.load.push(model);
    return false;
  }

  #unload(model: EngineModel, step: Step): void {
    this.lost(model);
    step.unload.push(model);
  }

  #leave(task: Task, prefix: Prefix | undefined): Task {
    if (prefix) this.#cache.touch(prefix);
    this.#queues.remove(task, prefix);
    this.#residency.started.delete(task);
    return task;
  }

  #segmentOf({ task, prefix, end, lead }: Stretch): Segment {
    const start = prefix.length;
    const done = task.logits.length;
    const reads = task.reads.slice(done, done + end - start).filter((read) => read < end);
    return {
      past: pathTo(prefix).map(({ range }) => range),
      lead,
      tokens: task.tokens.slice(start, end),
      types: task.types.slice(start, end),
      reads: reads.map((read) => read - start),
      asked: task.asked?.slice(done, done + reads.length),
      block: ++this.#lastBlock,
    };
  }

  /** The cache's own budget spares the prompts that queued tasks need. The memory budget spares only started tasks. */
  #release(step: Step): void {
    const started = [...this.#residency.started.values()];
    const runTokens = step.run?.segments.reduce((sum, { tokens }) => sum + tokens.length, 0) ?? 0;
    const keptBytes = step.run && !step.run.model.isBatched ? runTokens * step.run.model.tokenBytes : 0;
    const roomBytes = this.#residency.cacheRoomBytes() - keptBytes;
    const evictions = [
      ...this.#unwantedBlocks.splice(0),
      ...this.#cache.evict(this.#cacheBytes, new Set([...started, ...this.#queues.wantedPrefixes()])),
      ...this.#cache.evict(roomBytes, new Set(started)),
    ];
    for (const model of this.#residency.models.keys()) {
      const blocks = evictions.filter((evicted) => evicted.model === model).map(({ block, rows }) => ({ block, rows }));
      const pastCapacity = this.#residency.pastCapacity(model);
      const hasShrunk = pastCapacity < (this.#pastCapacities.get(model) ?? RESIDENT_PAST_TOKENS);
      this.#pastCapacities.set(model, pastCapacity);
      if (blocks.length > 0 || hasShrunk) step.releases.set(model, { blocks, pastCapacity });
    }
  }
}

function isDone({ logits, reads }: Task): boolean {
  return logits.length === reads.length;
}
