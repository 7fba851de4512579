// Reads a search's steps back into its progress, and records a new one.
import type { AccountParts } from "../account/context.ts";
import type { Transaction } from "../ledger/transaction.ts";
import { type Ending, Progress } from "./progress.ts";
import type { SearchRecord, SearchState } from "./search-records.ts";
import type { Taken } from "./stages.ts";
import { needsOf } from "./tasks.ts";

const STEPS_A_QUERY = 2000;

export async function progressOf(search: SearchRecord, { searches }: AccountParts): Promise<Progress> {
  const progress = searches.memory.take(search.id) ?? new Progress(search.settings, search.pins);
  while (progress.steps < search.steps) {
    const limit = Math.min(STEPS_A_QUERY, search.steps - progress.steps);
    const steps = await searches.steps(search.id, progress.steps, limit);
    if (steps.length === 0) throw new Error(`Step ${progress.steps} of ${search.id} is missing.`);
    for (const { body } of steps) progress.apply(body);
  }
  return progress;
}

export function deadlineOf({ created_at, settings }: Pick<SearchRecord, "created_at" | "settings">): number | null {
  const { max_seconds } = settings.budget;
  return max_seconds == null ? null : Math.floor(Date.parse(created_at) + 1000 * max_seconds);
}

export function ended({
  status,
  error,
  budget,
}: Pick<Ending, "error"> & {
  status: Ending["status"] | "cancelled";
  budget?: SearchRecord["budget_reached"] | undefined;
}): SearchState {
  const ended_at = new Date().toISOString();
  return { status, error: error ?? null, budget_reached: budget ?? null, needs: null, due_at: null, ended_at };
}

/** For the budgets that no policy knows of. A search that already has a pass, and sought more, has still found one. */
export function endedByBudget(search: SearchRecord, budget: "max_seconds" | "max_cost_micros"): SearchState {
  const isFound = search.standing.found === (search.settings.prompts ?? 1);
  return ended({ status: isFound ? "found" : "budget_reached", budget });
}

export function nextState(search: SearchRecord, progress: Progress): SearchState {
  const ending = progress.advance();
  if (ending) return ended(ending);
  const needs = needsOf(search, progress);
  const status = needs === null ? "running" : "candidates" in needs ? "needs_candidates" : "needs_verdicts";
  const due_at = needs === null ? Date.now() : deadlineOf(search);
  return { status, error: null, budget_reached: null, needs, due_at, ended_at: null };
}

/** Applies a step, and adds all that it changes to the transaction. Gives the search as it will be once that commits. */
export function recordStep(
  search: SearchRecord,
  progress: Progress,
  { step, metered, bytes = 0 }: Taken,
  { searches, transaction }: AccountParts & { transaction: Transaction },
): SearchRecord {
  const { id: search_id, steps: number, standing: before, pins } = search;
  const body = { ...step, plan: progress.unrecordedPlan };
  const outcomes = progress.apply(body);
  const { drawn, verified } = progress.allocation;
  const spentOn = step.type === "verdict" ? "verify_micros" : "draw_micros";
  const standing = {
    ...{ ...before, ...progress.counts, drawn, verified },
    cost_micros: before.cost_micros + (metered?.usage.cost_micros ?? 0),
    [spentOn]: before[spentOn] + Number(metered?.listPicos ?? 0n) / 1e6,
  };
  const prompts = [...outcomes].map(([prompt, outcome]) => {
    const { history } = progress.stateOf(prompt);
    const pair = history.verdicts.length > 0 ? pins.pair : null;
    return {
      search_id,
      number: prompt,
      step: number,
      outcome,
      pair,
      history: pair ? history : null,
      changed_at: Date.now(),
    };
  });
  const seconds = (Date.now() - Date.parse(search.created_at)) / 1000;
  const row = {
    search_id,
    number,
    events: drawn + verified,
    drawn: before.drawn,
    verified: before.verified,
    seconds,
    body,
  };
  const after = { ...search, standing, bytes: search.bytes + bytes, steps: number + 1 };
  const state = nextState(after, progress);
  for (const statement of searches.addStep(row, { standing, bytes: after.bytes }, prompts)) transaction.add(statement);
  transaction.add(searches.setState(after, state));
  return { ...after, ...state };
}
