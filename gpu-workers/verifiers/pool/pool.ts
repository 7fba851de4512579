import { failedResult, RequestError, ResultError } from "../../../shared/errors.ts";
import { formatCount } from "../../../shared/limits.ts";
import type { Completion } from "../../../shared/schemas/group.ts";
import { Turns } from "../../fairness/turns.ts";
import { brokenReference, lowestScoreOf } from "../verifier.ts";
import type { Vote } from "../votes.ts";
import { CheckingProcess, Crash, Overrun } from "./checking-process.ts";
import { CHECK_MEMORY_MIB, type Job, LEAST_PREPARE_MS } from "./protocol.ts";

export interface PoolOptions {
  threads: number;
  python: string;
  log(message: string): void;
}

const IDLE_MS = 60_000;

/** Processes that run verifiers, none of which can always be stopped from inside. They start at first use. */
export class Pool {
  /** How many checks of one call run at once. */
  readonly lanes: number;
  readonly #options: PoolOptions;
  /** The most recently used is last. */
  #idle: { process: CheckingProcess; since: number }[] = [];
  /** Programs can run for minutes, so they queue apart and never hold the other checks up. */
  readonly #turns: Record<"programs" | "others", Turns>;
  #environment: Promise<string> | undefined;

  constructor(options: PoolOptions) {
    this.lanes = options.threads;
    this.#options = options;
    this.#turns = { programs: new Turns(options.threads), others: new Turns(options.threads) };
    setInterval(() => this.#retireIdle(), IDLE_MS / 4).unref();
  }

  /** Rejects with the remedy where the sandbox cannot run. That is tried again, since the operator may have mended it. */
  pythonEnvironment(): Promise<string> {
    const never = new AbortController().signal;
    this.#environment ??= this.#twice((process) => process.ask({ kind: "environment" }), undefined, never).catch(
      (error: unknown) => {
        this.#environment = undefined;
        throw error instanceof Crash
          ? new RequestError("worker_unavailable", "The sandbox's process died. Retry shortly.")
          : error;
      },
    );
    return this.#environment;
  }

  /** Gives a ResultError when the job's reference cannot be prepared. One that `isContinuing` goes first of its account's. */
  async check(
    job: Job,
    completion: Completion,
    signal: AbortSignal,
    isContinuing = false,
  ): Promise<Vote | ResultError> {
    try {
      return await this.#twice((process) => checkIn(process, job, completion), job, signal, isContinuing);
    } catch (error) {
      if (!(error instanceof Crash)) throw error;
      const failure = new ResultError(
        "verifier_failed",
        "The verifier crashed twice on this completion. The worker's log has the cause.",
      );
      return { key: undefined, result: failedResult(failure) };
    }
  }

  async #twice<Done>(
    work: (process: CheckingProcess) => Promise<Done>,
    job: Job | undefined,
    signal: AbortSignal,
    isContinuing = false,
  ): Promise<Done> {
    for (let attempt = 1; ; attempt++) {
      const turns = this.#turns[job?.options.type === "code" ? "programs" : "others"];
      const endTurn = await turns.take(job?.account ?? "", signal, isContinuing);
      // Whatever killed one process may have killed the idle ones too.
      const process = attempt === 1 ? this.#take(job) : new CheckingProcess(this.#options.python);
      // A check that is about to end is not worth a new process.
      let killing: NodeJS.Timeout | undefined;
      const abandon = (): void => {
        killing = setTimeout(() => process.kill(), 100);
      };
      signal.addEventListener("abort", abandon);
      try {
        signal.throwIfAborted();
        return await work(process);
      } catch (error) {
        signal.throwIfAborted();
        if (error instanceof Crash) this.#options.log(`a verifier crashed: ${error.message}`);
        if (!(error instanceof Crash) || attempt === 2) throw error;
      } finally {
        signal.removeEventListener("abort", abandon);
        clearTimeout(killing);
        if (process.isUsable) this.#idle.push({ process, since: Date.now() });
        endTurn();
      }
    }
  }

  #take(job: Job | undefined): CheckingProcess {
    this.#idle = this.#idle.filter(({ process }) => process.isUsable);
    const index = this.#idle.findIndex(({ process }) => job && process.prepared === job);
    const taken = this.#idle.splice(index, 1)[0]?.process ?? new CheckingProcess(this.#options.python);
    // The spare takes the place of one that is killed, with no wait for Node to start.
    if (this.#idle.length === 0)
      this.#idle.push({ process: new CheckingProcess(this.#options.python), since: Date.now() });
    return taken;
  }

  #retireIdle(): void {
    for (const { process, since } of this.#idle.slice(0, -1)) if (Date.now() - since > IDLE_MS) process.kill();
  }
}

async function checkIn(process: CheckingProcess, job: Job, completion: Completion): Promise<Vote | ResultError> {
  const excess = ({ resource }: Overrun, leastMs = 0): string =>
    resource === "time"
      ? `more than ${formatCount(Math.max(job.options.timeout_ms, leastMs))} ms of CPU time`
      : `more than ${formatCount(CHECK_MEMORY_MIB)} MiB of memory`;
  const isPrepared = process.prepared === job;
  process.prepared = job;
  try {
    return await process.ask({ kind: "check", job: isPrepared ? undefined : job, completion });
  } catch (error) {
    if (error instanceof ResultError) return process.prepared ? { key: undefined, result: failedResult(error) } : error;
    if (!(error instanceof Overrun)) throw error;
    if (error.wasPreparing) {
      return brokenReference(`The reference alone takes ${excess(error, LEAST_PREPARE_MS)}. Simplify it.`);
    }
    const details = { answer: null, reason: `Checking the answer takes ${excess(error)}.`, overran: error.resource };
    return { key: undefined, result: { score: lowestScoreOf(job.options), error: null, passed: false, details } };
  }
}
