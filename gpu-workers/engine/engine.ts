import { messageOf, RequestError, ResultError } from "../../shared/errors.ts";
import { formatBytes, formatCount } from "../../shared/limits.ts";
import { unsupported } from "../checkpoint/refusal.ts";
import { type InferenceProcess, RuntimeRefusal } from "./inference-process.ts";
import { type EngineModel, sequenceBytes } from "./model.ts";
import { type Budgets, type PlannedRun, Scheduler } from "./scheduler.ts";
import type { Job, Sequence, Task } from "./task-queue.ts";

export interface EngineOptions extends Budgets {
  threads: number;
  startProcess(): InferenceProcess;
  log(message: string): void;
  /** Called for each sequence when its first run starts, with how long it waited. */
  onQueueTime?(seconds: number): void;
}

export type Outcome = { logits: Float32Array[]; cachedTokens: number } | ResultError;

interface Caller {
  outcomes: Map<Task, Outcome>;
  submittedAt: number;
  unstarted: Set<Task>;
  resolve(outcomes: Outcome[]): void;
  reject(error: unknown): void;
}

const MAX_CRASHES = 2;

/** Takes token ids and read positions, and gives logits. It carries out the scheduler's steps, one run at a time. */
export class Engine {
  readonly #options: EngineOptions;
  readonly #scheduler: Scheduler;
  readonly #processes = new Map<EngineModel, InferenceProcess>();
  readonly #callers = new Map<Job, Caller>();
  #isWorking = false;
  #hasNews = false;
  #isClosed = false;

  constructor(options: EngineOptions) {
    this.#options = options;
    this.#scheduler = new Scheduler(options);
  }

  isLoaded(model: EngineModel): boolean {
    return this.#processes.has(model);
  }

  get memoryBytes(): number {
    return this.#options.memoryBytes;
  }

  refuseTooLarge({ name, residentBytes }: EngineModel): void {
    if (residentBytes <= this.memoryBytes) return;
    const message = `${name} needs ${formatBytes(residentBytes)}, and ${this.#remedy()} or use a smaller model.`;
    throw new RequestError("model_too_large", message);
  }

  /** An outcome for each sequence, in order. Rejects when the model cannot be loaded, or the signal aborts. */
  async run(model: EngineModel, account: string, sequences: Sequence[], signal: AbortSignal): Promise<Outcome[]> {
    const outcomes = await this.#submit({ model, account, skipsCache: false }, sequences, signal);
    // A NaN reaches the earlier tokens of its run, as 0 * NaN. So a cached prefix may hold another sequence's.
    const suspects = [...outcomes.keys()].filter((index) => mayHaveCaughtNaN(outcomes[index] as Outcome));
    const again = suspects.map((index) => sequences[index] as Sequence);
    const uncached = await this.#submit({ model, account, skipsCache: true }, again, signal);
    for (const [place, outcome] of uncached.entries()) outcomes[suspects[place] as number] = outcome;
    return outcomes;
  }

  async #submit(
    { model, account, skipsCache }: Pick<Job, "model" | "account" | "skipsCache">,
    sequences: Sequence[],
    signal: AbortSignal,
  ): Promise<Outcome[]> {
    signal.throwIfAborted();
    if (this.#isClosed) throw stopped();
    this.refuseTooLarge(model);
    if (sequences.length === 0) return [];

    const job: Job = { model, account, skipsCache, tasks: [], queuedTokens: 0 };
    job.tasks = sequences.map((sequence) => ({ ...sequence, job, logits: [], computedTokens: 0, crashes: 0 }));
    const outcomes = new Promise<Outcome[]>((resolve, reject) => {
      this.#callers.set(job, {
        outcomes: new Map(),
        submittedAt: performance.now(),
        unstarted: new Set(job.tasks),
        resolve,
        reject,
      });
    });
    this.#scheduler.submit(job);
    for (const task of job.tasks) {
      const bytes = model.residentBytes + sequenceBytes(model, task.tokens.length);
      if (bytes <= this.memoryBytes) continue;
      const message = `${formatCount(task.tokens.length)} tokens need ${formatBytes(bytes)}, and ${this.#remedy()} or shorten them.`;
      this.#settle(task, new ResultError("input_too_long", message));
    }
    const abandon = (): void => this.#fail(job, signal.reason);
    signal.addEventListener("abort", abandon);
    this.#wake();
    return outcomes.finally(() => signal.removeEventListener("abort", abandon));
  }

  retire(model: EngineModel): void {
    this.#scheduler.retire(model);
    this.#wake();
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    for (const job of this.#callers.keys()) this.#fail(job, stopped());
    await Promise.all([...this.#processes.keys()].map((model) => this.#stop(model)));
  }

  #remedy(): string {
    return `the memory budget is ${formatBytes(this.memoryBytes)}. Raise --memory`;
  }

  #wake(): void {
    this.#hasNews = true;
    if (this.#isWorking) return;
    this.#isWorking = true;
    // A fault in the loop is a bug that leaves its state unknown, so it ends the worker.
    setImmediate(() => void this.#work());
  }

  async #work(): Promise<void> {
    while (this.#hasNews) {
      this.#hasNews = false;
      const { finished, unload, releases, load, run } = this.#scheduler.next();
      const runner = run && this.#processes.get(run.model);
      for (const task of finished) this.#settle(task, outcomeOf(task));
      for (const [model, release] of releases) this.#processes.get(model)?.release(release);
      await Promise.all(unload.map((model) => this.#stop(model)));
      for (const model of load) void this.#load(model);
      if (run && runner) await this.#execute(run, runner);
      this.#hasNews ||= run !== undefined || finished.length > 0;
    }
    this.#isWorking = false;
  }

  async #execute(run: PlannedRun, runner: InferenceProcess): Promise<void> {
    const startedAt = performance.now();
    for (const { task } of run.stretches) {
      const caller = this.#callers.get(task.job);
      if (caller?.unstarted.delete(task)) this.#options.onQueueTime?.((startedAt - caller.submittedAt) / 1000);
    }
    const output = await runner.run(run).catch((error: Error) => error);
    this.#scheduler.charge(run, performance.now() - startedAt);
    if (!(output instanceof Error)) {
      // The process may have died just after it answered, and then its cache is gone.
      if (this.#processes.get(run.model) !== runner) return;
      for (const task of this.#scheduler.complete(run, output)) this.#settle(task, outcomeOf(task));
      return;
    }
    if (this.#processes.get(run.model) === runner) {
      this.#options.log(`Inference failed for ${run.model.name}, and is restarted: ${output.message}`);
      await this.#lose(run.model);
    }
    for (const { task } of run.stretches) {
      if (++task.crashes < MAX_CRASHES) continue;
      const message = `Inference failed twice on this input (${output.message.slice(0, 300)}).`;
      this.#settle(task, new ResultError("inference_failed", message));
    }
  }

  async #load(model: EngineModel, attempt = 1): Promise<void> {
    const startedAt = performance.now();
    const runner = this.#options.startProcess();
    this.#processes.set(model, runner);
    try {
      await runner.load(model.program, this.#options.threads);
      this.#scheduler.loaded(model, performance.now() - startedAt);
      void runner.exited.then((reason) => {
        if (this.#processes.get(model) !== runner) return;
        this.#options.log(`Inference for ${model.name} stopped (${reason}). It restarts when it has work.`);
        void this.#lose(model);
      });
    } catch (error) {
      if (this.#processes.get(model) !== runner) return;
      const isRefused = error instanceof RuntimeRefusal;
      if (!isRefused && attempt < MAX_CRASHES) return this.#load(model, attempt + 1);
      const failure = isRefused
        ? unsupported(`ONNX Runtime cannot load it (${error.message})`)
        : new RequestError("internal", `Loading ${model.name} crashed twice (${messageOf(error)}). Is memory short?`);
      for (const job of this.#callers.keys()) if (job.model === model) this.#fail(job, failure);
      await this.#lose(model);
    }
    this.#wake();
  }

  #lose(model: EngineModel): Promise<void> {
    this.#scheduler.lost(model);
    this.#wake();
    return this.#stop(model);
  }

  async #stop(model: EngineModel): Promise<void> {
    const runner = this.#processes.get(model);
    this.#processes.delete(model);
    await runner?.stop();
  }

  #settle(task: Task, outcome: Outcome): void {
    this.#scheduler.withdraw(task);
    const { job } = task;
    const caller = this.#callers.get(job);
    if (caller?.outcomes.set(task, outcome).size !== job.tasks.length) return;
    this.#callers.delete(job);
    caller.resolve(job.tasks.flatMap((each) => caller.outcomes.get(each) ?? []));
  }

  #fail(job: Job, error: unknown): void {
    for (const task of job.tasks) this.#scheduler.withdraw(task);
    this.#callers.get(job)?.reject(error);
    this.#callers.delete(job);
    this.#wake();
  }
}

function outcomeOf({ logits, tokens, computedTokens }: Task): Outcome {
  // A task that started again after a crash has computed some tokens twice.
  return { logits, cachedTokens: Math.max(0, tokens.length - computedTokens) };
}

function mayHaveCaughtNaN(outcome: Outcome): boolean {
  if (outcome instanceof ResultError) return false;
  return outcome.cachedTokens > 0 && outcome.logits.some((logits) => logits.some(Number.isNaN));
}

function stopped(): RequestError {
  return new RequestError("worker_unavailable", "The worker stopped.");
}
