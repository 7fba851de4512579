// A search's trace and its results, a page at a time.
import { MIB } from "../../shared/limits.ts";
import type { SearchPageQuery, TraceQuery } from "../../shared/schemas/search-requests.ts";
import type {
  PromptResult,
  SearchEvent,
  SearchResults,
  SearchStatus,
  SearchTrace,
} from "../../shared/schemas/searches.ts";
import { costOf } from "../../shared/search/budget.ts";
import type { AccountParts } from "../account/context.ts";
import { shownCompletion } from "./candidates.ts";
import { promptPlaces } from "./prompts.ts";
import type { SearchRecord, StepRecord } from "./search-records.ts";
import { shownBest } from "./shown-search.ts";
import type { Outcome } from "./stored.ts";

const PAGE = { items: 100, steps: 100, characters: 2 * MIB, fetches: 200 };
const UNTOUCHED: Outcome = { status: null, error: null, best: null, drawn: 0, verified: 0, verifier_errors: 0 };

/** Takes items until the page is full. It always takes the first. */
async function fill<Item>(
  items: AsyncIterable<Item>,
  limit: number,
  { searches: { texts } }: AccountParts,
): Promise<Item[]> {
  const [page, mostFetches] = [[] as Item[], texts.fetches + PAGE.fetches];
  let characters = 0;
  for await (const item of items) {
    characters += JSON.stringify(item).length;
    if (page.push(item) >= limit || characters >= PAGE.characters || texts.fetches >= mostFetches) break;
  }
  return page;
}

export async function tracePage(search: SearchRecord, query: TraceQuery, parts: AccountParts): Promise<SearchTrace> {
  const { from = 0, limit = PAGE.items, prompt } = query;
  const isWanted = (event: number, own: number): boolean => event >= from && (prompt ?? own) === own;

  async function* eventsOf({ body, seconds, ...before }: StepRecord): AsyncGenerator<SearchEvent> {
    let { drawn, verified } = before;
    const timing = (): Pick<SearchEvent, "event" | "cost" | "seconds"> => ({
      event: drawn + verified - 1,
      cost: costOf(search.settings.costs, drawn, verified),
      seconds,
    });
    for (const { prompt, from: first, place, candidates } of body.type === "draw" ? body.draws : []) {
      for (const [position, { identity, error = null, ...facts }] of candidates.entries()) {
        if (!isWanted(drawn++ + verified, prompt)) continue;
        const stored = await parts.searches.texts.completion(search.id, [place[0], place[1], place[2] + position]);
        const completion = shownCompletion(stored, search.settings);
        yield { type: "draw", ...timing(), prompt, index: first + position, completion, ...facts, error };
      }
    }
    for (const verdict of body.type === "verdict" ? body.verdicts : []) {
      if (isWanted(drawn + verified++, verdict.prompt)) yield { type: "verdict", ...timing(), ...verdict };
    }
  }
  async function* allEvents(): AsyncGenerator<SearchEvent> {
    for (let after = from; ; ) {
      const steps = await parts.searches.stepsWithEvents(search.id, after, prompt, Math.min(limit, PAGE.steps));
      for (const step of steps) yield* eventsOf(step);
      if (steps.length === 0) return;
      after = (steps.at(-1) as StepRecord).events;
    }
  }
  const events = await fill(allEvents(), limit, parts);
  return { events, next: (events.at(-1)?.event ?? from - 1) + 1 };
}

export async function resultsPage(
  search: SearchRecord,
  query: SearchPageQuery,
  parts: AccountParts,
): Promise<SearchResults> {
  const { from = 0, limit = PAGE.items } = query;
  const places = promptPlaces(search.pins.shards);
  const rows = await parts.searches.outcomes(search.id, from, from + limit);
  const outcomes = new Map(rows.map(({ number, outcome }) => [number, outcome]));

  async function* allResults(): AsyncGenerator<PromptResult> {
    for (const [position, place] of places.slice(from, from + limit).entries()) {
      const { status, best, ...outcome } = outcomes.get(from + position) ?? UNTOUCHED;
      const { id = null, prompt } = await parts.searches.texts.prompt(search.id, place);
      const isFound = search.ended_at !== null && best?.passed;
      yield {
        ...{
          index: from + position,
          id,
          prompt,
          status: status ?? (isFound ? "found" : (search.status as SearchStatus)),
        },
        ...{ ...outcome, error: outcome.error ?? (status || isFound ? null : search.error) },
        ...{
          best: await shownBest(search, best, parts),
          cost: costOf(search.settings.costs, outcome.drawn, outcome.verified),
        },
      };
    }
  }
  const results = await fill(allResults(), limit, parts);
  return { results, next: from + results.length < places.length ? from + results.length : null };
}
