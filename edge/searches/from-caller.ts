// The candidates and verdicts that a search asks its caller for.
import { failedResult, RequestError, ResultError } from "../../shared/errors.ts";
import type { AddCandidates, AddVerdicts, CallerVerdict } from "../../shared/schemas/search-requests.ts";
import type { Search, SearchStatus } from "../../shared/schemas/searches.ts";
import type { AccountContext } from "../account/context.ts";
import { randomId } from "../db/ids.ts";
import { refusal } from "./asked.ts";
import { refuseMissingLogprobs, shortened } from "./candidates.ts";
import { currentSearch } from "./controls.ts";
import type { SearchRecord } from "./search-records.ts";
import { receiptOf } from "./shown-search.ts";
import type { Taken } from "./stages.ts";
import { progressOf, recordStep } from "./steps.ts";
import type { SearchPins, StoredVerdict } from "./stored.ts";

/** A search that has ended, as by its time budget, takes nothing and is shown as it is. */
async function feed(
  wanted: SearchStatus,
  context: AccountContext,
  read: (search: SearchRecord) => Promise<Taken>,
): Promise<Search> {
  const { searches, jobs, transaction, inUrl } = context;
  const seen = await currentSearch(inUrl.search_id ?? "", context);
  if (seen.ended_at !== null) return receiptOf(seen);
  if (seen.status !== wanted) {
    throw new RequestError("wrong_status", `The search's status is ${seen.status}, not ${wanted}. Read it again.`);
  }
  const taken = await read(seen);
  // Nothing else changes the search until this request has committed.
  await new Promise<void>((resolve, reject) => {
    const hold = (): Promise<void> => new Promise((release) => resolve(transaction.afterwards(release)));
    jobs.change(seen.id, hold).catch(reject);
  });
  const search = await searches.find(seen.id);
  if (search.ended_at !== null) return receiptOf(search);
  if (search.steps !== seen.steps) {
    throw new RequestError("wrong_status", "Another request has just given the search what it needed. Read it again.");
  }
  const progress = await progressOf(search, context);
  progress.advance();
  const after = recordStep(search, progress, taken, context);
  transaction.onCommit(() => after.ended_at === null && searches.memory.keep(after.id, progress));
  return receiptOf(after);
}

export function addCandidates({ candidates, last }: AddCandidates, context: AccountContext): Promise<Search> {
  return feed("needs_candidates", context, async ({ id, needs, pins }) => {
    const most = needs && "candidates" in needs ? needs.candidates : 0;
    if (candidates.length > most) throw refusal("candidates", `the search asked for ${most}. Post no more than that.`);
    if (candidates.length === 0 && !last) throw refusal("candidates", "give at least one, or set last to true.");
    if (pins.choose !== "reward") refuseMissingLogprobs(candidates, "candidates");
    await context.searches.admit(context.bodyBytes, 0);
    const blob = randomId("drawn");
    const bytes = await context.searches.texts.write(id, blob, [{ completions: candidates }]);
    const offer = { prompt: 0, count: candidates.length, bytes, is_last: last ?? false };
    return { step: { type: "offer", offers: [{ ...offer, place: [blob, 0, 0] }] }, bytes };
  });
}

export function addVerdicts({ verdicts }: AddVerdicts, context: AccountContext): Promise<Search> {
  return feed("needs_verdicts", context, async ({ needs, pins }) => {
    const wanted = (needs && "verdicts" in needs ? needs.verdicts : []).map(({ index }) => index);
    const positions = wanted.map((index) => verdicts.findIndex((verdict) => verdict.index === index));
    if (verdicts.length !== wanted.length || positions.includes(-1)) {
      throw refusal("verdicts", `give one for each index that was asked for: ${wanted.join(", ")}.`);
    }
    const stored = positions.map((at) => storedVerdict(verdicts[at] as CallerVerdict, `verdicts[${at}]`, pins));
    return { step: { type: "verdict", verdicts: stored } };
  });
}

function storedVerdict(given: CallerVerdict, param: string, { pass_threshold, choose }: SearchPins): StoredVerdict {
  const { index, score = null, error } = given;
  if (error != null) {
    if (given.passed != null || score !== null) throw refusal(param, "give a verdict or an error, not both.");
    return { prompt: 0, index, passed: null, ...failedResult(new ResultError("caller_failed", shortened(error))) };
  }
  const passed = pass_threshold !== null && score !== null ? score >= pass_threshold : given.passed;
  if (passed == null)
    throw refusal(param, "give passed, or an error. A score alone needs the search's pass_threshold.");
  if (passed && score === null && choose === "surprisal_top3")
    throw refusal(param, "surprisal_top3 needs a pass's score.");
  return { prompt: 0, index, passed, score, error: null };
}
