import type { AddEndpointRequest, Endpoint, EndpointList } from "../../shared/schemas/endpoints.ts";
import type { Inspection, InspectRequest } from "../../shared/schemas/inspection.ts";
import type { Model, ModelList, PullRequest } from "../../shared/schemas/models.ts";
import type { Estimate } from "../../shared/schemas/prices.ts";
import type { SavedScorer, SavedScorerList } from "../../shared/schemas/saved-scorers.ts";
import type { ScoreRequest, ScoreResponse } from "../../shared/schemas/score.ts";
import type { Scorer } from "../../shared/schemas/scorer.ts";
import { AccountsClient } from "./accounts.ts";
import { BatchesClient } from "./batches.ts";
import { BillingClient } from "./billing.ts";
import { BucketsClient } from "./buckets.ts";
import type { CallOptions } from "./call-options.ts";
import { DatasetsClient } from "./datasets.ts";
import { estimateInParts } from "./estimate.ts";
import { EvaluationsClient } from "./evaluations.ts";
import { KeysClient } from "./keys.ts";
import { segment } from "./paths.ts";
import { PricesClient } from "./prices.ts";
import { scoreInParts } from "./score.ts";
import { SearchesClient } from "./searches.ts";
import { Transport } from "./transport.ts";

export const DEFAULT_PORT = 8787;

export interface ClientOptions {
  /** Default: REWARDLINE_URL, or else http://127.0.0.1:8787. */
  url?: string | undefined;
  /** Default: REWARDLINE_API_KEY. */
  key?: string | undefined;
  /** How often a request is sent again after a lost connection or a fault of the platform. Default 6. */
  retries?: number | undefined;
  /** How long a request waits for room in a full queue, or within the account's limits. Default one hour. */
  overloadWaitMs?: number | undefined;
  /** How long a wait for work in the background, or a stream of its rows, outlasts an outage. Default ten minutes. */
  outageWaitMs?: number | undefined;
}

/** A client of the HTTP API. Its methods reject with a RewardlineError. */
export class Rewardline {
  readonly datasets: DatasetsClient;
  readonly batches: BatchesClient;
  readonly evaluations: EvaluationsClient;
  readonly searches: SearchesClient;
  readonly accounts: AccountsClient;
  readonly buckets: BucketsClient;
  readonly keys: KeysClient;
  readonly billing: BillingClient;
  readonly prices: PricesClient;
  readonly #transport: Transport;

  constructor(options: ClientOptions = {}) {
    this.#transport = new Transport({
      url: options.url ?? (process.env.REWARDLINE_URL || `http://127.0.0.1:${DEFAULT_PORT}`),
      key: (options.key ?? process.env.REWARDLINE_API_KEY)?.trim() || undefined,
      retries: options.retries ?? 6,
      overloadWaitMs: options.overloadWaitMs ?? 3_600_000,
      outageWaitMs: options.outageWaitMs ?? 600_000,
    });
    this.datasets = new DatasetsClient(this.#transport);
    this.batches = new BatchesClient(this.#transport);
    this.evaluations = new EvaluationsClient(this.#transport);
    this.searches = new SearchesClient(this.#transport);
    this.accounts = new AccountsClient(this.#transport);
    this.buckets = new BucketsClient(this.#transport);
    this.keys = new KeysClient(this.#transport);
    this.billing = new BillingClient(this.#transport);
    this.prices = new PricesClient(this.#transport);
  }

  /** Takes any number of groups. They are sent in parts that fit the limits, and all scored by the same weights. */
  score(request: ScoreRequest, { signal }: CallOptions = {}): Promise<ScoreResponse> {
    return scoreInParts(this.#transport, request, signal);
  }

  /** Quotes what `score` would cost, for any number of groups. It is free. */
  estimate(request: ScoreRequest, { signal }: CallOptions = {}): Promise<Estimate> {
    return estimateInParts(this.#transport, request, signal);
  }

  /** Saves the next version of a name, unless the latest is the same. */
  saveScorer(name: string, scorer: Scorer, { signal }: CallOptions = {}): Promise<SavedScorer> {
    return this.#transport.send("/v1/scorers", JSON.stringify({ name, scorer }), signal);
  }

  /** `name` may end in `@version`. */
  async getScorer(name: string, { signal }: CallOptions = {}): Promise<SavedScorer> {
    return this.#transport.send(`/v1/scorers/${segment(name, "name")}`, undefined, signal);
  }

  listScorers({ signal }: CallOptions = {}): Promise<SavedScorerList> {
    return this.#transport.send("/v1/scorers", undefined, signal);
  }

  /** Registers a judge or a verifier of your own, in place of any of the same name. */
  addEndpoint(request: AddEndpointRequest, { signal }: CallOptions = {}): Promise<Endpoint> {
    return this.#transport.send("/v1/endpoints", JSON.stringify(request), signal);
  }

  listEndpoints({ signal }: CallOptions = {}): Promise<EndpointList> {
    return this.#transport.send("/v1/endpoints", undefined, signal);
  }

  async removeEndpoint(name: string, { signal }: CallOptions = {}): Promise<Endpoint> {
    return this.#transport.send(`/v1/endpoints/${segment(name, "name")}`, undefined, signal, "DELETE");
  }

  listModels({ signal }: CallOptions = {}): Promise<ModelList> {
    return this.#transport.send("/v1/models", undefined, signal);
  }

  /** Fetches a model, or moves it to its latest revision. It needs the operator's key. */
  pullModel(
    model: string,
    { description, signal }: CallOptions & Pick<PullRequest, "description"> = {},
  ): Promise<Model> {
    return this.#transport.send("/v1/models/pull", JSON.stringify({ model, description }), signal);
  }

  /** Shows how a scorer's model is read, without loading it. It needs the operator's key. */
  inspectModel(request: InspectRequest, { signal }: CallOptions = {}): Promise<Inspection> {
    return this.#transport.send("/v1/models/inspect", JSON.stringify(request), signal);
  }
}
