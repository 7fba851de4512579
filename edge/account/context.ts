import type { Caller } from "../env.ts";
import type { ModelRecords } from "../models/model-records.ts";
import type { WorkerCalls } from "../workers/worker-calls.ts";

/** What a request has to work with inside its account's Durable Object. */
export interface AccountContext {
  caller: Caller;
  /** Aborts when the caller hangs up. */
  signal: AbortSignal;
  models: ModelRecords;
  workers: WorkerCalls;
}
