// What a search keeps. Numbers are in D1, and the texts that they point to are in R2.
import type { Completion, Group } from "../../shared/schemas/group.ts";
import type { JobError } from "../../shared/schemas/jobs.ts";
import type { Result, ScoreRequest } from "../../shared/schemas/score.ts";
import type { Scorer } from "../../shared/schemas/scorer.ts";
import type { Choose, CountBudget } from "../../shared/schemas/search-policies.ts";
import type { Generator } from "../../shared/schemas/search-requests.ts";
import type { BestCandidate, Search } from "../../shared/schemas/searches.ts";
import type { Move } from "../../shared/search/run.ts";
import type { ModelPins } from "../scoring/model.ts";

export const SEARCH_PREFIX = "search";

/** Every blob of a search is a list of these. One of candidates that were not given has only `completions`. */
export interface StoredPrompt extends Omit<Group, "completions"> {
  ranker_reference?: unknown;
  completions: Completion[];
}

export type Place = [blob: string, item: number, completion: number];

/** What is shown of a search, and never changes. */
export interface SearchSettings
  extends Pick<
    Search,
    | "title"
    | "dataset"
    | "source"
    | "policy"
    | "ranker"
    | "verifier"
    | "costs"
    | "costs_estimated"
    | "budget"
    | "warnings"
  > {
  /** Null for a search that was given one `prompt`. */
  prompts: number | null;
  /** Whether a request waits until the search ends or needs its caller. */
  is_awaited: boolean;
}

/** A blob of prompts, with how many candidates each was given. */
export interface PromptShard {
  bytes: number;
  sizes: number[];
}

/** What else it fixes when it is created. Saved scorers are at their versions. */
export interface SearchPins extends Pick<ScoreRequest, "params"> {
  ranker: Scorer | null;
  /** Null also when the caller verifies. */
  verifier: Scorer | null;
  /** What the verifier can read of a completion besides its content: nothing, all, or one path of its metadata. */
  verifier_reads: "content" | "all" | { path: string };
  generator: Generator | null;
  /** The most calls to the generator in a step, all of which are in flight together. */
  calls_at_once: number;
  models: ModelPins;
  pass_threshold: number | null;
  prompt_budget: CountBudget;
  parallel: number;
  passes: number;
  choose: Choose;
  pair: string | null;
  shards: PromptShard[];
}

export interface Standing extends Pick<Search, "drawn" | "verified" | "verifier_errors" | "cost_micros"> {
  found: number;
  failed: number;
  unranked: number;
  voteless: number;
  /** At list prices, so that the operator's searches are measured too. */
  draw_micros: number;
  verify_micros: number;
}

export interface Outcome extends Pick<Search, "error" | "drawn" | "verified" | "verifier_errors"> {
  /** Null while only the whole search's end would stop it. */
  status: "found" | "exhausted" | "budget_reached" | "failed" | null;
  best: (Omit<BestCandidate, "completion"> & { place: Place }) | null;
}

export type Needs = { candidates: number } | { verdicts: { index: number; place: Place }[] };

export interface PlannedMove {
  prompt: number;
  move: Move;
}

/** Candidates from a generator or from the caller, which have not been ranked yet. */
export interface Offer {
  prompt: number;
  /** Of the first. */
  place: Place;
  count: number;
  bytes: number;
  /** With those that failed. */
  calls?: number;
  error?: JobError;
  is_last?: boolean;
}

export interface StoredDraw extends Pick<Result, "score"> {
  /** A hash of all that the verifier can read of it. */
  identity: string;
  error?: Result["error"];
  logprob?: number;
  repeat_of?: number;
  answer?: number | null;
}

export interface StoredVerdict extends Pick<Result, "score" | "error"> {
  prompt: number;
  index: number;
  passed: boolean | null;
  reason?: string;
}

export type Step = {
  /** On the first step of a round, so that a restart finishes the same round. */
  plan?: PlannedMove[];
} & (
  | { type: "offer"; offers: Offer[] }
  | { type: "answers"; answers: { prompt: number; keys: (string | null)[]; error?: JobError }[] }
  | { type: "draw"; draws: { prompt: number; from: number; place: Place; candidates: StoredDraw[] }[] }
  | { type: "verdict"; verdicts: StoredVerdict[] }
);
