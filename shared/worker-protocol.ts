import type { RequestErrorCode } from "./errors.ts";
import type { FileAnswers, FileCall } from "./file-protocol.ts";
import type { ModelSource } from "./model-name.ts";
import type { OpenBucket } from "./schemas/buckets.ts";
import type { Counts } from "./schemas/counts.ts";
import type { EndpointInfo, EndpointScorer } from "./schemas/endpoint-scorers.ts";
import type { Endpoint } from "./schemas/endpoints.ts";
import type { Group } from "./schemas/group.ts";
import type { Inspection, Sample } from "./schemas/inspection.ts";
import type { Download, Model } from "./schemas/models.ts";
import type { GroupResults, Result } from "./schemas/score.ts";
import type { ModelInfo, ModelScorer, Purpose } from "./schemas/scorer.ts";
import type { Generator } from "./schemas/search-requests.ts";
import type { Prepared } from "./schemas/trainers-classify.ts";
import type { VerifierInfo, VerifierScorer } from "./schemas/verifiers/table.ts";
import type { WorkerRole } from "./worker-options.ts";

// The edge and its workers are built together and trust each other, so these shapes are types and not schemas.

interface WithBucket {
  /** For a source in a bucket. The secret is added to each call as it leaves, since a worker keeps none. */
  bucket?: OpenBucket;
}

/** Fetches a model if need be, loads it and reports what it is. */
export interface ResolveCall extends WithBucket {
  type: "resolve";
  source: ModelSource;
  description: Model["description"];
  /** Undefined for a pull, which can be for any. */
  purpose: Purpose | undefined;
  /** Whether the cache's idea of the revision will do when the hub cannot be reached. */
  accept_cached: boolean;
}

/** A model as the edge recorded it. A worker that cannot match it refuses. */
export interface PinnedModel extends Pick<Model, "revision" | "digest" | "description">, WithBucket {
  source: ModelSource;
}

export interface InspectCall extends Omit<PinnedModel, "digest"> {
  type: "inspect";
  scorer: ModelScorer;
  sample: Sample;
}

export interface ScoreCall {
  type: "score";
  account: string;
  model: PinnedModel;
  reference_model: PinnedModel | undefined;
  may_download: boolean;
  scorer: ModelScorer;
  prepared: Prepared | undefined;
  /** Count as cached what a group shares, and not what the cache held. */
  counts_within_group?: boolean;
  /** Only tokenize and count, within groups. No completion gets a result. */
  is_dry_run?: boolean;
  expect_fingerprint: string | undefined;
  groups: Pick<Group, "prompt" | "completions" | "tools" | "reference">[];
}

export interface VerifyCall extends Pick<ScoreCall, "account" | "expect_fingerprint" | "groups"> {
  type: "verify";
  scorer: VerifierScorer;
  /** Leaves a vote uncounted, and gives each answer a `details.key`, which equivalent ones share. */
  keys_answers?: boolean;
}

/** With nothing `pinned`, it takes the tokenizer as it is now. */
export interface CountCall extends WithBucket {
  type: "count";
  /** Absent where there are no texts, and the tokenizer is only looked up. */
  account?: string;
  source: ModelSource;
  pinned: Pick<PinnedModel, "revision" | "digest"> | undefined;
  may_download: boolean;
  texts: string[];
}

/** The secret travels with each call, since a worker keeps none. */
export interface OpenEndpoint extends Omit<Endpoint, "has_secret" | "updated_at"> {
  account: string;
  secret: string | undefined;
  /** Its calls wait for those of interactive requests. */
  is_background?: boolean;
}

/** Sends a webhook. */
export interface NotifyCall {
  type: "notify";
  endpoint: OpenEndpoint;
  id: string;
  event: unknown;
}

const BACKGROUND = " in the background";

/** A worker takes an account's batches for another account, which has a far smaller share of its time. */
export const inBackground = (account: string): string => account + BACKGROUND;
export const isBackground = (account: string): boolean => account.endsWith(BACKGROUND);

export interface EndpointCall extends Pick<ScoreCall, "expect_fingerprint"> {
  type: "endpoint";
  scorer: EndpointScorer;
  endpoint: OpenEndpoint;
  groups: Group[];
}

export interface GenerateCall {
  type: "generate";
  endpoint: OpenEndpoint;
  generator: Generator;
  wants_logprobs: boolean;
  /** A call is made for each seed. */
  prompts: (Pick<Group, "prompt" | "tools"> & { seeds: (number | null)[] })[];
}

/** For each completion of each group. What has no score is free, whatever is counted for it. */
export type CountsByResult = Partial<Counts>[][];

export function groupsForWorker(groups: Group[]): ScoreCall["groups"] {
  return groups.map(({ prompt, completions, tools, reference }) => ({ prompt, completions, tools, reference }));
}

export type Call =
  ResolveCall | InspectCall | ScoreCall | VerifyCall | CountCall | EndpointCall | GenerateCall | NotifyCall | FileCall;

export interface Answers extends FileAnswers {
  /** A completion is its result's `details.completion`. */
  generate: { results: Result[][] };
  notify: { failure: string | null };
  resolve: Omit<Model, "name" | "description" | "pulled_at">;
  inspect: Inspection;
  score: { scorer: ModelInfo; results: Result[][]; counts: CountsByResult };
  count: Pick<PinnedModel, "revision" | "digest"> & { results: Result[] };
  verify: { scorer: VerifierInfo; results: Result[][]; counts: CountsByResult };
  endpoint: { scorer: EndpointInfo; results: Result[][]; details: GroupResults["details"][]; counts: CountsByResult };
}

/** `POST /calls` takes a line of JSON for each call. */
export interface CallLine {
  id: string;
  /** The edge's. A worker of another version could pass over an option that it does not know, so it refuses. */
  version: string;
  call: Call;
}

export const HEARTBEAT_MS = 10_000;

/** It answers with a line for each call as it finishes, and with blank lines to keep the connection open. */
export type AnswerLine =
  | { id: string; answer: Answers[keyof Answers] }
  | { id: string; error: { code: RequestErrorCode; message: string; param: string | undefined } };

/** `POST /cancel` */
export interface CancelRequest {
  ids: string[];
}

/** `GET /status` */
export interface WorkerStatus {
  role: WorkerRole;
  loaded_digests: string[];
  downloads: Download[];
}
