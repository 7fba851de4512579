import { RequestError, type RequestErrorCode } from "../../shared/errors.ts";
import { logEvent, traceOf } from "../../shared/log.ts";
import type { JobError } from "../../shared/schemas/jobs.ts";
import type { Env } from "../env.ts";
import type { Transaction } from "../ledger/transaction.ts";
import { logFailure } from "../log-failure.ts";
import type { Alarm } from "./alarm.ts";

export interface JobMessage {
  account: string;
  job: string;
}

export interface Stint {
  signal: AbortSignal;
  /** Says that something was achieved, even if the stint goes on to fail. */
  progressed(): void;
}

/** What a kind of job does. All of it is read from D1, so a stint can be repeated, or cut short anywhere. */
export interface JobKind {
  /** Does some of what is due. Gives whether more is due at once. */
  work(id: string, stint: Stint): Promise<boolean>;
  /** Records a failure that will not pass by waiting. */
  giveUp(id: string, error: JobError): Promise<void>;
}

const REDRIVE_MS = 5000;
/** These leave about an hour for an outage to end. */
const MAX_FAILURES = 20;
const MAX_BACKOFF_MS = 300_000;
const MAX_MESSAGES = 100;
const PASSING = new Set<string>([
  "worker_unavailable",
  "overloaded",
  "storage_failed",
  "internal",
  "bucket_unavailable",
  "download_failed",
] satisfies RequestErrorCode[]);

export const isPassing = ({ code }: JobError): boolean => PASSING.has(code);

const DUE = `
  SELECT id, due_at FROM datasets WHERE account_id = ?1 AND due_at IS NOT NULL UNION ALL
  SELECT id, due_at FROM searches WHERE account_id = ?1 AND due_at IS NOT NULL UNION ALL
  SELECT id, due_at FROM batches WHERE account_id = ?1 AND due_at IS NOT NULL ORDER BY due_at LIMIT 500`;

/** Runs an account's jobs, each in stints that a queue's message wakes. A job has one stint at a time. */
export class JobRunner {
  readonly #env: Env;
  readonly #account: string;
  readonly #alarm: Alarm;
  readonly #kindOf: (id: string) => JobKind;
  readonly #busy = new Map<string, { controller: AbortController; done: Promise<unknown> }>();
  readonly #troubles = new Map<string, { error: JobError; failures: number; retryAt: number }>();

  constructor(env: Env, account: string, alarm: Alarm, kindOf: (id: string) => JobKind) {
    this.#env = env;
    this.#account = account;
    this.#alarm = alarm;
    this.#kindOf = kindOf;
  }

  /** Does nothing for a job that is busy, or that waits to try again. */
  async wake(id: string): Promise<void> {
    if (!this.#isIdle(id)) return;
    if (await this.#occupy(id, (signal) => this.#stint(id, signal))) await this.#send([id]);
  }

  /** The alarm is set first, so that no crash leaves a job in D1 with nothing to wake it. */
  async wakeAfter(transaction: Transaction, id: string): Promise<void> {
    await this.setAlarm();
    transaction.afterwards(() => void this.#send([id]));
  }

  /** Has the queue wake a job, which `wake` would run in this invocation. */
  enqueue(id: string): Promise<void> {
    return this.#send([id]);
  }

  /** For before a job is written to D1. The alarm then looks for whatever is due. */
  setAlarm(): Promise<void> {
    return this.#alarm.ringWithin(REDRIVE_MS);
  }

  /** Stops the job's stint, and keeps another from starting while its state is changed. */
  async change<Done>(id: string, write: () => Promise<Done>): Promise<Done> {
    await this.setAlarm();
    for (let busy = this.#busy.get(id); busy; busy = this.#busy.get(id)) {
      busy.controller.abort(new RequestError("cancelled", "The job was stopped."));
      await busy.done;
    }
    this.#troubles.delete(id);
    return this.#occupy(id, write).finally(() => void this.#send([id]));
  }

  /** Undefined unless a stint or a change is under way. */
  busyUntil(id: string): Promise<unknown> | undefined {
    return this.#busy.get(id)?.done;
  }

  /** For the alarm. It wakes one job itself, so that work goes on even if every message is lost. */
  async redrive(): Promise<void> {
    const asking = this.#env.DB.prepare(DUE).bind(this.#account).all<{ id: string; due_at: number }>();
    const { results } = await asking.catch(async (error: unknown) => {
      await this.setAlarm();
      throw error;
    });
    if (!results[0]) return;
    await this.#alarm.ringWithin(Math.max(REDRIVE_MS, results[0].due_at - Date.now()));
    const [first, ...others] = results.flatMap(({ id, due_at }) =>
      due_at <= Date.now() && this.#isIdle(id) ? id : [],
    );
    if (first) void this.wake(first);
    if (others.length > 0) await this.#send(others.slice(0, MAX_MESSAGES));
  }

  /** What a job's owner is told while it waits for an outage to end. */
  warningsOf(id: string): string[] {
    const trouble = this.#troubles.get(id);
    return trouble ? [`It will be tried again shortly. ${trouble.error.message}`] : [];
  }

  #isIdle(id: string): boolean {
    return !this.#busy.has(id) && (this.#troubles.get(id)?.retryAt ?? 0) <= Date.now();
  }

  #occupy<Done>(id: string, work: (signal: AbortSignal) => Promise<Done>): Promise<Done> {
    const controller = new AbortController();
    const working = work(controller.signal).finally(() => this.#busy.delete(id));
    this.#busy.set(id, { controller, done: working.catch(() => {}) });
    return working;
  }

  async #stint(id: string, signal: AbortSignal): Promise<boolean> {
    const kind = this.#kindOf(id);
    const progressed = (): void => void this.#troubles.delete(id);
    try {
      await this.setAlarm();
      const isMoreDue = await kind.work(id, { signal, progressed });
      progressed();
      return isMoreDue;
    } catch (thrown) {
      if (signal.aborted) return false;
      const error = jobErrorOf(thrown, id);
      const failures = (this.#troubles.get(id)?.failures ?? 0) + 1;
      this.#troubles.set(id, { error, failures, retryAt: Date.now() + Math.min(500 * 2 ** failures, MAX_BACKOFF_MS) });
      if (isPassing(error) && failures < MAX_FAILURES) return false;
      const isRecorded = await kind.giveUp(id, error).then(
        () => true,
        () => false,
      );
      if (isRecorded) progressed();
      return isRecorded;
    }
  }

  async #send(ids: string[]): Promise<void> {
    try {
      await this.setAlarm();
      await this.#env.JOBS.sendBatch(ids.map((job) => ({ body: { account: this.#account, job } })));
    } catch (error) {
      // The alarm wakes them instead.
      for (const id of ids) logEvent("warning", "wake_not_sent", { request_id: id, ...traceOf(error) });
    }
  }
}

function jobErrorOf(error: unknown, id: string): JobError {
  logFailure("job_failed", id, error);
  if (error instanceof RequestError) return { code: error.code, message: error.message };
  return { code: "internal", message: "The platform failed. Its log has the cause, under the job's id." };
}
