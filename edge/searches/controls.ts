// What an owner can do to a search, other than feed it.
import type { Deleted } from "../../shared/schemas/jobs.ts";
import type { Search } from "../../shared/schemas/searches.ts";
import type { AccountContext, AccountParts } from "../account/context.ts";
import { written } from "../db/write.ts";
import { wrongStatus } from "../jobs/refusals.ts";
import type { SearchRecord, SearchState } from "./search-records.ts";
import { shownSearch } from "./shown-search.ts";
import { deadlineOf, ended, endedByBudget } from "./steps.ts";

/** HTTP clients commonly give up at five minutes. */
const LONGEST_WAIT_MS = 240_000;
const OUTAGE_WAIT_MS = 30_000;
const POLL_MS = { least: 5, most: 1000 };

/** The alarm that ends a search at its deadline can be seconds late, so whoever looks first ends it. */
export async function currentSearch(id: string, parts: AccountParts): Promise<SearchRecord> {
  const search = await parts.searches.find(id);
  const isOverdue = search.ended_at === null && (deadlineOf(search) ?? Infinity) <= Date.now();
  return isOverdue ? stop(id, parts, (stopped) => endedByBudget(stopped, "max_seconds")) : search;
}

function stop(
  id: string,
  { searches, jobs }: AccountParts,
  ending: (search: SearchRecord) => SearchState,
): Promise<SearchRecord> {
  return jobs.change(id, async () => {
    searches.memory.take(id);
    await written(searches.end(id, ending(await searches.find(id))), "the search's status");
    return searches.find(id);
  });
}

export async function cancelSearch(context: AccountContext): Promise<Search> {
  const search = await currentSearch(context.inUrl.search_id ?? "", context);
  return shownSearch(
    search.ended_at ? search : await stop(search.id, context, () => ended({ status: "cancelled" })),
    context,
  );
}

export async function deleteSearch(context: AccountContext): Promise<Deleted> {
  const { searches, jobs, inUrl } = context;
  const { id, status, ended_at } = await currentSearch(inUrl.search_id ?? "", context);
  if (!ended_at) throw wrongStatus("search", status, "Cancel it first.");
  await jobs.change(id, () => written(searches.markDeleting(id), "the search's status"));
  await jobs.wake(id);
  return { id, deleted: true };
}

/** Waits until an awaited search ends or needs its caller. It goes on whether or not anyone waits. */
export async function settleSearch({ id }: Search, parts: AccountParts, signal: AbortSignal): Promise<Search> {
  const [{ jobs }, startedAt] = [parts, Date.now()];
  const hungUp = new Promise((resolve) => signal.addEventListener("abort", resolve));
  let search = await currentSearch(id, parts);
  if (!search.settings.is_awaited) return shownSearch(search, parts);
  // Only the first stint runs in this invocation, which can make only so many calls.
  if (search.status === "running") void jobs.wake(id);
  for (let pauseMs = POLL_MS.least; search.status === "running"; pauseMs = Math.min(2 * pauseMs, POLL_MS.most)) {
    signal.throwIfAborted();
    const leftMs = startedAt + (jobs.warningsOf(id).length > 0 ? OUTAGE_WAIT_MS : LONGEST_WAIT_MS) - Date.now();
    if (leftMs <= 0) break;
    const [stint, waiting] = [jobs.busyUntil(id), new AbortController()];
    if (stint) pauseMs = POLL_MS.least;
    const pause = scheduler.wait(stint ? leftMs : pauseMs, { signal: waiting.signal }).catch(() => {});
    await Promise.race([stint ?? pause, pause, hungUp]);
    waiting.abort();
    search = await currentSearch(id, parts);
  }
  return shownSearch(search, parts);
}
