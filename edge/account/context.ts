import type { ModelScorer, ScorerInfo } from "../../shared/schemas/scorer.ts";
import type { Prepared } from "../../shared/schemas/trainers-classify.ts";
import { Timeouts } from "../../shared/timeouts.ts";
import { type Grant, KeyRecords } from "../auth/key-records.ts";
import { batchJob } from "../batches/batch-job.ts";
import { BatchRecords } from "../batches/batch-records.ts";
import { BucketRecords } from "../buckets/bucket-records.ts";
import { datasetJob } from "../datasets/dataset-job.ts";
import { DATASET_PREFIX, DatasetRecords } from "../datasets/dataset-records.ts";
import { Recent } from "../db/recent.ts";
import { EndpointRecords } from "../endpoints/endpoint-records.ts";
import type { Caller, Env } from "../env.ts";
import { Idempotency } from "../idempotency/idempotency.ts";
import { type Claim, KeptAnswers } from "../idempotency/kept-answers.ts";
import { Alarm } from "../jobs/alarm.ts";
import { FileCalls } from "../jobs/file-calls.ts";
import { type JobKind, JobRunner } from "../jobs/job-runner.ts";
import { Ledger } from "../ledger/ledger.ts";
import { LedgerStore } from "../ledger/ledger-store.ts";
import type { Transaction } from "../ledger/transaction.ts";
import { ModelBuckets } from "../models/model-buckets.ts";
import { ModelRecords } from "../models/model-records.ts";
import { TokenizerRecords } from "../models/tokenizer-records.ts";
import { PriceRecords } from "../prices/price-records.ts";
import { SavedScorers } from "../scorers/saved-scorers.ts";
import type { ModelPins } from "../scoring/model.ts";
import { searchJob } from "../searches/search-job.ts";
import { SearchRecords } from "../searches/search-records.ts";
import { SEARCH_PREFIX } from "../searches/stored.ts";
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
  modelBuckets: ModelBuckets;
  scorers: SavedScorers;
  endpoints: EndpointRecords;
  recentSettings: Recent<ScorerInfo>;
  buckets: BucketRecords;
  datasets: DatasetRecords;
  batches: BatchRecords;
  searches: SearchRecords;
  files: FileCalls;
  timeouts: Timeouts;
  alarm: Alarm;
  jobs: JobRunner;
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
  /** A model that is here is taken as it is here, and any other is added. */
  modelPins?: ModelPins;
  /** When the work is a shard of a batch, or a step of a search. */
  job?: {
    /** Someone waits for it, so it does not yield to requests. */
    isAwaited?: boolean;
    /** For its charge, which the ledger takes only once. */
    reference: string;
    /** Gives how much of a bound the job's cap allows. */
    reserve(mostMicros: number): Promise<number>;
  };
}

export function accountParts(env: Env, account: string, storage: DurableObjectStorage): AccountParts {
  const timeouts = new Timeouts();
  const workers = new WorkerCalls(env);
  const entries = new LedgerStore(env.DB, account);
  const kept = new KeptAnswers(env, account);
  const alarm = new Alarm(storage, account);
  const modelBuckets = new ModelBuckets(env);
  const parts: AccountParts = {
    env,
    account,
    record: new AccountRecord(env.DB, account),
    keys: new KeyRecords(env.DB, account),
    admission: new Admission(),
    bodies: new Bodies(timeouts),
    ledger: new Ledger(entries),
    entries,
    kept,
    idempotency: new Idempotency(kept),
    prices: new PriceRecords(env.DB),
    workers,
    models: new ModelRecords(env.DB, workers, modelBuckets),
    tokenizers: new TokenizerRecords(env.DB, workers, modelBuckets),
    modelBuckets,
    scorers: new SavedScorers(env.DB, account),
    endpoints: new EndpointRecords(env, account),
    recentSettings: new Recent(10_000),
    buckets: new BucketRecords(env, account),
    datasets: new DatasetRecords(env.DB, account),
    batches: new BatchRecords(env.DB, account),
    searches: new SearchRecords(env, account),
    files: new FileCalls(env, account, workers),
    timeouts,
    alarm,
    jobs: new JobRunner(env, account, alarm, (id) => jobKindOf(id)(parts)),
  };
  return parts;
}

function jobKindOf(job: string): (parts: AccountParts) => JobKind {
  if (job.startsWith(SEARCH_PREFIX)) return searchJob;
  return job.startsWith(DATASET_PREFIX) ? datasetJob : batchJob;
}
