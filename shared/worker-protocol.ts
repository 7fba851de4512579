import type { RequestErrorCode } from "./errors.ts";
import type { ModelSource } from "./model-name.ts";
import type { Group } from "./schemas/group.ts";
import type { Download, Model } from "./schemas/models.ts";
import type { Result } from "./schemas/score.ts";
import type { ModelScorer, ScorerInfo } from "./schemas/scorer.ts";

// The edge and its workers are built together and trust each other, so these shapes are types and not schemas.

/** Fetches a model if need be, loads it and reports what it is. */
export interface ResolveCall {
  type: "resolve";
  source: ModelSource;
  /** Whether the cache's idea of the revision will do when the hub cannot be reached. */
  accept_cached: boolean;
}

export interface ScoreCall {
  type: "score";
  account: string;
  source: ModelSource;
  /** What the edge recorded. A worker that cannot match it refuses. */
  pinned: Pick<Model, "revision" | "digest">;
  may_download: boolean;
  scorer: ModelScorer;
  expect_fingerprint: string | undefined;
  groups: Pick<Group, "prompt" | "completions" | "tools">[];
}

export type Call = ResolveCall | ScoreCall;

export interface Answers {
  resolve: Omit<Model, "name" | "pulled_at">;
  score: { scorer: ScorerInfo; results: Result[][]; input_tokens: number; cached_tokens: number };
}

/** `POST /calls` takes a line of JSON for each call. */
export interface CallLine {
  id: string;
  call: Call;
}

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
  loaded_digests: string[];
  downloads: Download[];
}
