import { type EngineModel, RESIDENT_PAST_TOKENS, sequenceBytes } from "./model.ts";
import type { Prefix } from "./prefix-cache.ts";
import type { Task } from "./task-queue.ts";

/**
 * Accounts for the memory budget: the models that are loaded, and the tasks that are under way.
 * Whatever these leave is the cache's.
 */
export class Residency {
  /** Least recently used first. */
  readonly models = new Map<EngineModel, "loading" | "ready">();
  /** Each with the prefix that it has reached. It keeps room for its whole length. */
  readonly started = new Map<Task, Prefix>();
  readonly #budgetBytes: number;

  constructor(budgetBytes: number) {
    this.#budgetBytes = budgetBytes;
  }

  use(model: EngineModel): void {
    this.models.delete(model);
    this.models.set(model, "ready");
  }

  remove(model: EngineModel): void {
    this.models.delete(model);
    for (const task of this.started.keys()) if (task.job.model === model) this.started.delete(task);
  }

  /** Which of the `spare` models to unload so that the task can start, or undefined when that is not enough. */
  roomFor(task: Task, isSpare: (model: EngineModel) => boolean): EngineModel[] | undefined {
    const { model } = task.job;
    const busy = new Set([model]);
    let shortBytes = sequenceBytes(model, task.tokens.length) - this.#beyondModelsBytes();
    if (!this.models.has(model)) shortBytes += model.residentBytes;
    for (const { job, tokens } of this.started.keys()) {
      shortBytes += sequenceBytes(job.model, tokens.length);
      busy.add(job.model);
    }
    const unloaded: EngineModel[] = [];
    for (const [other, state] of this.models) {
      if (shortBytes <= 0) break;
      if (state === "loading" || busy.has(other) || !isSpare(other)) continue;
      unloaded.push(other);
      shortBytes -= other.residentBytes;
    }
    return shortBytes <= 0 ? unloaded : undefined;
  }

  /** How many tokens of past a model's process needs room for. */
  pastCapacity(model: EngineModel): number {
    const lengths = [...this.started.keys()]
      .filter(({ job }) => job.model === model && !model.isBatched)
      .map(({ tokens }) => tokens.length);
    return Math.max(RESIDENT_PAST_TOKENS, ...lengths);
  }

  /** The most that cached keys and values may take, those of started tasks included. */
  cacheRoomBytes(): number {
    let bytes = this.#beyondModelsBytes();
    for (const model of this.models.keys())
      bytes -= (this.pastCapacity(model) - RESIDENT_PAST_TOKENS) * model.tokenBytes;
    return bytes;
  }

  #beyondModelsBytes(): number {
    return [...this.models.keys()].reduce((bytes, model) => bytes - model.residentBytes, this.#budgetBytes);
  }
}
