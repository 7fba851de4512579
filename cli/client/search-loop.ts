import { setMaxListeners } from "node:events";
import { messageOf } from "../../shared/errors.ts";
import type { SearchRequest } from "../../shared/schemas/search-requests.ts";
import { hasSearchEnded, type Search, type SearchEvent } from "../../shared/schemas/searches.ts";
import type { CreateOptions } from "./call-options.ts";
import { pollDelayMs } from "./polling.ts";
import { RewardlineError } from "./rewardline-error.ts";
import { type Generate, Supply, type Verify, verdictOf } from "./search-functions.ts";
import type { SearchesClient } from "./searches.ts";
import { pause } from "./transport.ts";

export interface RunOptions extends CreateOptions {
  /** In place of `candidates` or a `generator`. */
  generate?: Generate | undefined;
  /** In place of a `verifier`. Up to `parallel` calls run at once. */
  verify?: Verify | undefined;
  /** Called with each draw and verdict, in order. */
  onEvent?: ((event: SearchEvent) => void) | undefined;
  /** Called with each answer, the last included, and before its events. */
  onProgress?: ((latest: Search) => void) | undefined;
}

type Poll = (id: string, signal: AbortSignal) => Promise<Search>;

/** How long a request that must not be lost may go on after an abort. */
const GRACE_MS = 10_000;

export async function runSearch(
  searches: SearchesClient,
  poll: Poll,
  request: SearchRequest,
  options: RunOptions,
): Promise<Search> {
  const { generate, verify, onEvent, onProgress, idempotencyKey } = options;
  checkRoles(request, options);
  const signal = AbortSignal.any(options.signal ? [options.signal] : []);
  setMaxListeners(0, signal);
  signal.throwIfAborted();
  const supply = generate && new Supply(generate);

  // In the background, so that its id is known before any work is done, and an abort can cancel it.
  const asked: SearchRequest = {
    ...request,
    verifier: verify ? { type: "caller" } : request.verifier,
    background: true,
  };
  const { id } = await withGrace(signal, (late) => searches.create(asked, { idempotencyKey, signal: late }));
  let search: Search | undefined;
  let [nextEvent, polls] = [0, 0];

  async function advanced({ needs }: Search): Promise<Search> {
    if (needs?.candidates && supply) {
      polls = 0;
      return searches.addCandidates(id, await supply.take(needs.candidates, signal), { signal });
    }
    if (needs?.verdicts && verify) {
      polls = 0;
      const verdicts = await Promise.all(needs.verdicts.map((candidate) => verdictOf(verify, candidate, signal)));
      if (verdicts.every(({ error }) => error)) signal.throwIfAborted();
      // A verdict that was reached before an abort may be the pass that was looked for.
      return withGrace(signal, (late) => searches.addVerdicts(id, { verdicts }, { signal: late }));
    }
    await pause(pollDelayMs(polls++), signal);
    return poll(id, signal);
  }

  try {
    // With a key that was used before, the answer above is the old one.
    for (search = await poll(id, signal); ; search = await advanced(search)) {
      signal.throwIfAborted();
      onProgress?.(search);
      for await (const event of onEvent ? searches.trace(id, { from: nextEvent, follow: false, signal }) : []) {
        nextEvent = event.event + 1;
        onEvent?.(event);
      }
      if (hasSearchEnded(search)) return search;
    }
  } catch (error) {
    const ended = search && hasSearchEnded(search) ? search : await cancelled(searches, id);
    throw Object.assign(failureOf(error, signal), { search: ended ?? search });
  }
}

/** A search that waits for a function which it was not given would never end. */
function checkRoles(request: SearchRequest, { generate, verify }: RunOptions): void {
  const refuse = (param: string, problem: string): never => {
    throw new RewardlineError({ code: "invalid_request", message: `${param}: ${problem}.`, param });
  };
  const source = (["candidates", "generator", "prompts", "dataset"] as const).find((name) => request[name] != null);
  if (generate && source) refuse("generate", `it cannot be used with ${source}, so leave one out`);
  if (!generate && !source) refuse("generate", "give this function, or candidates, or a generator");
  const { verifier } = request;
  const isCaller = typeof verifier === "object" && verifier?.type === "caller";
  if (verify && verifier != null && !isCaller) refuse("verify", "it cannot be used with a verifier, so leave one out");
  if (!verify && isCaller) refuse("verify", "give this function, or a scorer as the verifier");
}

async function withGrace<Done>(signal: AbortSignal, work: (late: AbortSignal) => Promise<Done>): Promise<Done> {
  const late = new AbortController();
  const count = (): void => void setTimeout(() => late.abort(signal.reason), GRACE_MS).unref();
  if (signal.aborted) count();
  signal.addEventListener("abort", count);
  try {
    return await work(late.signal);
  } finally {
    signal.removeEventListener("abort", count);
  }
}

/** Undefined if the platform cannot be reached. A search that has just ended may refuse, and is then read. */
function cancelled(searches: SearchesClient, id: string): Promise<Search | undefined> {
  const signal = AbortSignal.timeout(GRACE_MS);
  return searches
    .cancel(id, { signal })
    .catch(() => searches.get(id, { signal }))
    .catch(() => undefined);
}

function failureOf(error: unknown, signal: AbortSignal): RewardlineError {
  if (!signal.aborted && error instanceof RewardlineError) return error;
  const cause: unknown = signal.aborted ? signal.reason : error;
  const message = `The search was stopped: ${messageOf(cause)}`;
  return Object.assign(new RewardlineError({ code: "cancelled", message }), { cause });
}
