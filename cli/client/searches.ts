import type { Deleted } from "../../shared/schemas/jobs.ts";
import type { AddCandidates, AddVerdicts, SearchRequest } from "../../shared/schemas/search-requests.ts";
import type {
  PromptResult,
  Search,
  SearchEvent,
  SearchList,
  SearchResults,
  SearchTrace,
} from "../../shared/schemas/searches.ts";
import type { CallOptions, CreateOptions, PageOptions, WaitOptions } from "./call-options.ts";
import { segment, withQuery } from "./paths.ts";
import { pollDelayMs, pollUntil } from "./polling.ts";
import { type RunOptions, runSearch } from "./search-loop.ts";
import { pause, type Transport } from "./transport.ts";

export interface TraceOptions extends CallOptions {
  /** The first event, counted from 0. */
  from?: number | undefined;
  /** Only this prompt's events. */
  prompt?: number | undefined;
  /** Go on while the search is `running`, which is the default. */
  follow?: boolean | undefined;
}

const PAGE = 1000;

const pathOf = (id: string, route = ""): string => `/v1/searches/${segment(id, "id")}${route}`;

/** Finds a verified answer for the least cost. Only `cancel`, a budget and the signal of `run` stop a search. */
export class SearchesClient {
  readonly #transport: Transport;

  constructor(transport: Transport) {
    this.#transport = transport;
  }

  /**
   * Takes a search to its end, calling `generate` and `verify` when it asks. Should it fail or be aborted, the search
   * is cancelled, and the error's `search` has what was found.
   */
  async run(request: SearchRequest, options: RunOptions = {}): Promise<Search> {
    return runSearch(this, (id, signal) => this.#transport.poll(pathOf(id), signal), request, options);
  }

  /** For one prompt with no generator, it resolves once the search has ended or needs you. Otherwise at once. */
  async create(request: SearchRequest, options: CreateOptions = {}): Promise<Search> {
    return this.#transport.post("/v1/searches", JSON.stringify(request), options);
  }

  async get(id: string, { signal }: CallOptions = {}): Promise<Search> {
    return this.#transport.send(pathOf(id), undefined, signal);
  }

  /** One page, the newest first. */
  async list({ signal, ...query }: PageOptions = {}): Promise<SearchList> {
    return this.#transport.send(withQuery("/v1/searches", query), undefined, signal);
  }

  /** Resolves once it has ended or needs you, so look at its `status`. */
  async wait(id: string, options: WaitOptions<Search> = {}): Promise<Search> {
    return pollUntil(this.#transport, pathOf(id), ({ status }) => status !== "running", options);
  }

  /** Each draw and verdict, in order, as it happens. */
  async *trace(
    id: string,
    { from = 0, prompt, follow = true, signal }: TraceOptions = {},
  ): AsyncGenerator<SearchEvent> {
    // The status is read first, so that a search which ends meanwhile gets another round.
    let isRunning = follow && (await this.get(id, { signal })).status === "running";
    for (let next = from, polls = 0; ; ) {
      const path = withQuery(pathOf(id, "/trace"), { from: next, limit: PAGE, prompt });
      const page = await this.#transport.poll<SearchTrace>(path, signal);
      yield* page.events;
      if (page.next > next) next = page.next;
      else if (!isRunning) return;
      else {
        await pause(pollDelayMs(polls++), signal);
        isRunning = (await this.#transport.poll<Search>(pathOf(id), signal)).status === "running";
      }
    }
  }

  /** Each prompt's outcome as it stands now, in order. */
  async *results(id: string, { signal }: CallOptions = {}): AsyncGenerator<PromptResult> {
    for (let from: number | null = 0; from !== null; ) {
      const path = withQuery(pathOf(id, "/results"), { from, limit: PAGE });
      const page: SearchResults = await this.#transport.send(path, undefined, signal);
      yield* page.results;
      from = page.next;
    }
  }

  /** Answers `needs_candidates`. */
  async addCandidates(id: string, request: AddCandidates, options: CreateOptions = {}): Promise<Search> {
    return this.#transport.post(pathOf(id, "/candidates"), JSON.stringify(request), options);
  }

  /** Answers `needs_verdicts`. */
  async addVerdicts(id: string, request: AddVerdicts, options: CreateOptions = {}): Promise<Search> {
    return this.#transport.post(pathOf(id, "/verdicts"), JSON.stringify(request), options);
  }

  /** What it has found is kept, and paid for. */
  async cancel(id: string, { signal }: CallOptions = {}): Promise<Search> {
    return this.#transport.send(pathOf(id, "/cancel"), undefined, signal, "POST");
  }

  async delete(id: string, { signal }: CallOptions = {}): Promise<Deleted> {
    return this.#transport.send(pathOf(id), undefined, signal, "DELETE");
  }
}
