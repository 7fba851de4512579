import type { EngineModel } from "./model.ts";
import type { Prefix } from "./prefix-cache.ts";
import { type Task, TaskQueue } from "./task-queue.ts";

/** One account's tasks, and where it stands in taking turns among them. */
export interface AccountQueue {
  account: string;
  tasks: TaskQueue;
  isOldestTurn: boolean;
  /** While its oldest task lacks memory, no other of its tasks starts. */
  isOldestStarved: boolean;
}

/** A queue for each account that has work. */
export class AccountQueues {
  readonly #queues = new Map<string, AccountQueue>();

  add(task: Task): void {
    const { account } = task.job;
    if (!this.#queues.has(account)) {
      this.#queues.set(account, { account, tasks: new TaskQueue(), isOldestTurn: true, isOldestStarved: false });
    }
    this.#queues.get(account)?.tasks.add(task);
  }

  remove(task: Task, finishedAt: Prefix | undefined): void {
    const tasks = this.#queues.get(task.job.account)?.tasks;
    tasks?.remove(task, finishedAt);
    if (tasks?.isEmpty) this.#queues.delete(task.job.account);
  }

  has(task: Task): boolean {
    return this.#queues.get(task.job.account)?.tasks.has(task) ?? false;
  }

  accounts(): string[] {
    return [...this.#queues.keys()];
  }

  of(account: string): AccountQueue | undefined {
    return this.#queues.get(account);
  }

  /** The queues that have work for a model. */
  using(model: EngineModel): AccountQueue[] {
    return [...this.#queues.values()].filter(({ tasks }) => tasks.hasWorkFor(model));
  }

  wantedPrefixes(): Prefix[] {
    return [...this.#queues.values()].flatMap(({ tasks }) => tasks.wantedPrefixes());
  }
}
