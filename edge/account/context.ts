import type { ModelScorer, ScorerInfo } from "../../shared/schemas/scorer.ts";
import type { Prepared } from "../../shared/schemas/trainers-classify.ts";
import { Recent } from "../db/recent.ts";
import { EndpointRecords } from "../endpoints/endpoint-records.ts";
import type { Caller, Env } from "../env.ts";
import { ModelRecords } from "../models/model-records.ts";
import { TokenizerRecords } from "../models/tokenizer-records.ts";
import { SavedScorers } from "../scorers/saved-scorers.ts";
import { WorkerCalls } from "../workers/worker-calls.ts";

/** What the requests of one account share. */
export interface AccountParts {
  workers: WorkerCalls;
  models: ModelRecords;
  tokenizers: TokenizerRecords;
  scorers: SavedScorers;
  endpoints: EndpointRecords;
  recentSettings: Recent<ScorerInfo>;
}

/** What a request has to work with inside its account's Durable Object. */
export interface AccountContext extends AccountParts {
  caller: Caller;
  /** Aborts when the caller hangs up. */
  signal: AbortSignal;
  /** The parameters of the path and of the query. */
  inUrl: Record<string, string>;
  bodyBytes: number;
  /** What a trainer's route asks of every model in its scorer. */
  forModels?: { adapt(scorer: ModelScorer): ModelScorer; prepared?: Prepared };
}

export function accountParts(env: Env, account: string): AccountParts {
  const workers = new WorkerCalls(env);
  return {
    workers,
    models: new ModelRecords(env.DB, workers),
    tokenizers: new TokenizerRecords(env.DB, workers),
    scorers: new SavedScorers(env.DB, account),
    endpoints: new EndpointRecords(env, account),
    recentSettings: new Recent(10_000),
  };
}
