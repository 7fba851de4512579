import { formatCount } from "../../shared/limits.ts";
import type { BestCandidate, ListedSearch, Search, SearchStatus } from "../../shared/schemas/searches.ts";
import { costOf } from "../../shared/search/budget.ts";
import type { AccountParts } from "../account/context.ts";
import { shownCompletion } from "./candidates.ts";
import type { ShownRecord } from "./search-records.ts";
import type { Outcome } from "./stored.ts";

type Shown = Omit<ShownRecord, "sequence">;

export function listedSearch(record: Shown, troubles: string[] = []): ListedSearch {
  const { id, status, error, budget_reached, settings, standing, created_at, ended_at } = record;
  const { is_awaited, prompts: count, warnings, ...fixed } = settings;
  const { drawn, verified, verifier_errors, unranked, voteless, found, failed, cost_micros } = standing;
  const counted = (count: number, what: string, remedy = "The trace says why"): string[] =>
    count > 0 ? [`${what}: ${formatCount(count)}. ${remedy}.`] : [];
  return {
    ...{ id, status: status as SearchStatus, error, budget_reached, drawn, verified, verifier_errors },
    ...{
      cost: costOf(settings.costs, drawn, verified),
      cost_micros,
      prompts: count === null ? null : { count, found, failed },
    },
    ...{ ...fixed, created_at, ended_at },
    warnings: [
      ...warnings,
      ...counted(unranked, "Candidates that the ranker could not score, which rank last"),
      ...counted(
        voteless,
        "Candidates with no answer to compare, which have no vote",
        "Check them, and policy.answers",
      ),
      ...counted(verifier_errors, "Verifications that gave an error, and so no verdict"),
      ...troubles,
    ],
  };
}

/** What a request keeps under its Idempotency-Key. It is answered with the search as it is by then. */
export function receiptOf(search: Shown): Search {
  return { ...listedSearch(search), best: null, needs: null };
}

export async function shownBest(
  search: Shown,
  best: Outcome["best"],
  { searches }: AccountParts,
): Promise<BestCandidate | null> {
  if (!best) return null;
  const { place, index, ...rest } = best;
  return {
    index,
    completion: shownCompletion(await searches.texts.completion(search.id, place), search.settings),
    ...rest,
  };
}

export async function shownSearch(search: Shown, parts: AccountParts): Promise<Search> {
  const { id, settings, needs } = search;
  const [only] = settings.prompts === null ? await parts.searches.outcomes(id, 0, 1) : [];
  const verdicts = [];
  for (const { index, place } of needs && "verdicts" in needs ? needs.verdicts : []) {
    verdicts.push({ index, completion: shownCompletion(await parts.searches.texts.completion(id, place), settings) });
  }
  return {
    ...listedSearch(search, search.ended_at === null ? parts.jobs.warningsOf(id) : []),
    best: await shownBest(search, only?.outcome.best ?? null, parts),
    needs: needs && "verdicts" in needs ? { verdicts } : needs,
  };
}
