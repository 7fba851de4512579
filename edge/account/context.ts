import type { ModelScorer, ScorerInfo } from "../../shared/schemas/scorer.ts";
import type { Prepared } from "../../shared/schemas/trainers-classify.ts";
import { type Grant, KeyRecords } from "../auth/key-records.ts";
import { Recent } from "../db/recent.ts";
import { EndpointRecords } from "../endpoints/endpoint-records.ts";
import type { Caller, Env } from "../env.ts";
import { Idempotency } from "../idempotency/idempotency.ts";
import { type Claim, KeptAnswers } from "../idempotency/kept-answers.ts";
import { Ledger } from "../ledger/ledger.ts";
import { LedgerStore } from "../ledger/ledger-store.ts";
import type { Transaction } from "../ledger/transaction.ts";
import { ModelRecords } from "../models/model-records.ts";
import { TokenizerRecords } from "../models/tokenizer-records.ts";
import { PriceRecords } from "../prices/price-records.ts";
import { SavedScorers } from "../scorers/saved-scorers.ts";
import { WorkerCalls } from "../workers/worker-calls.ts";
import { AccountRecord } from "./account-record.ts";
import { Admission } from "./admission.ts";
import { Bodies } from "./bodies.ts";

/** What the requests of one account share. */
export interface AccountParts {
  env: Env;
  /** The account's id. It is not the caller's on the operator's routes under /v1/accounts/{id}. */
  account: string;
  record: AccountRecord;
  keys: KeyRecords;
  /** Of the requests that score. */
  admission: Admission;
  bodies: Bodies;
  ledger: Ledger;
  entries: LedgerStore;
  kept: KeptAnswers;
  idempotency: Idempotency;
  prices: PriceRecords;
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
  grant: Grant;
  /** Throws if the key has been revoked, or the account suspended, while the request waited. */
  authorize(): Promise<unknown>;
  /** Aborts when the caller hangs up, or the hold expires. */
  signal: AbortSignal;
  /** The parameters of the path and of the query. */
  inUrl: Record<string, string>;
  /** The platform's address, as the caller named it. */
  origin: string;
  bodyBytes: number;
  transaction: Transaction;
  /** With an Idempotency-Key. */
  claim: Claim | undefined;
  /** What a trainer's route asks of every model in its scorer. */
  forModels?: { adapt(scorer: ModelScorer): ModelScorer; prepared?: Prepared };
}

export function accountParts(env: Env, account: string): AccountParts {
  const workers = new WorkerCalls(env);
  const entries = new LedgerStore(env.DB, account);
  const kept = new KeptAnswers(env, account);
  return {
    env,
    account,
    record: new AccountRecord(env.DB, account),
    keys: new KeyRecords(env.DB, account),
    admission: new Admission(),
    bodies: new Bodies(),
    ledger: new Ledger(entries),
    entries,
    kept,
    idempotency: new Idempotency(kept),
    prices: new PriceRecords(env.DB),
    workers,
    models: new ModelRecords(env.DB, workers),
    tokenizers: new TokenizerRecords(env.DB, workers),
    scorers: new SavedScorers(env.DB, account),
    endpoints: new EndpointRecords(env, account),
    recentSettings: new Recent(10_000),
  };
}
