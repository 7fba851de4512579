import { lastQuestionIn } from "../../shared/conversation/turns.ts";
import { RequestError } from "../../shared/errors.ts";
import { fingerprintOf } from "../../shared/fingerprint.ts";
import { formatCount, LIMITS } from "../../shared/limits.ts";
import type { Policy } from "../../shared/schemas/search-policies.ts";
import type { SearchRequest } from "../../shared/schemas/search-requests.ts";
import type { Search } from "../../shared/schemas/searches.ts";
import { fitCurve } from "../../shared/search/curve.ts";
import { DEFAULT_POLICY } from "../../shared/search/run.ts";
import type { AccountContext } from "../account/context.ts";
import { randomId } from "../db/ids.ts";
import { written } from "../db/write.ts";
import { HOUR_MS } from "../durations.ts";
import { OPERATOR } from "../env.ts";
import { planGenerator } from "../scoring/generator.ts";
import { refuseWithoutCredit } from "../scoring/meter.ts";
import { hasPrice } from "../scoring/plan.ts";
import { type Asked, readRequest } from "./asked.ts";
import { estimateCosts } from "./costs.ts";
import { copyDataset, promptPlaces, searchableDataset, storePrompts } from "./prompts.ts";
import { pinScorers, refuseSplitRanking, type Scorers, verifierReads } from "./scorers.ts";
import type { SearchRecord } from "./search-records.ts";
import { receiptOf } from "./shown-search.ts";
import { type Place, SEARCH_PREFIX, type SearchPins, type SearchSettings, type Standing } from "./stored.ts";

const UNFINISHED_MS = HOUR_MS;
const TITLE_CHARACTERS = 120;
const MOST_CALLS_AT_ONCE = 64;
const AT_THE_START: Standing = {
  ...{ drawn: 0, verified: 0, verifier_errors: 0, unranked: 0, voteless: 0, found: 0, failed: 0 },
  ...{ cost_micros: 0, draw_micros: 0, verify_micros: 0 },
};

export async function createSearch(request: SearchRequest, context: AccountContext): Promise<Search> {
  const { searches, jobs, transaction, caller } = context;
  const asked = readRequest(request, caller.account !== OPERATOR);
  const scorers = await pinScorers(request, asked, context);
  await refuseWithoutCredit(await isPriced(asked, scorers, context), context);
  if (request.prompt == null) await refuseTooMany(context);
  const dataset = request.dataset == null ? undefined : await searchableDataset(request.dataset, context);
  await searches.admit(dataset?.bytes ?? context.bodyBytes);

  const id = randomId(SEARCH_PREFIX);
  await jobs.setAlarm();
  await written(searches.begin(id, caller.keyId, Date.now() + UNFINISHED_MS), "the search");
  try {
    const { shards, warnings } = dataset
      ? await copyDataset(id, dataset, request.group_by ?? null, context)
      : await storePrompts(id, asked.prompts ?? [], context);
    const places = promptPlaces(shards);
    const mostGiven = Math.max(...shards.flatMap(({ sizes }) => sizes));
    refuseSplitRanking(request, scorers, asked, mostGiven);
    const sample = await searches.texts.prompt(id, places[0] as Place);
    const pins = { ...(await pinsOf(request, asked, scorers, context)), shards };
    const { ranker, verifier, answers } = scorers;
    const workload = await fingerprintOf([[ranker, verifier, answers].map((each) => each?.info), asked.source]);
    const { policy, fallback } = await policyInUse(asked.policy, pins.pair, context);
    const isGuessed = !request.costs && (asked.source === "caller" || asked.isVerifiedByCaller);
    const settings: SearchSettings = {
      title: (dataset?.name ?? lastQuestionIn(sample.prompt)).slice(0, TITLE_CHARACTERS).toWellFormed(),
      ...{ dataset: dataset?.id ?? null, prompts: request.prompt == null ? places.length : null, source: asked.source },
      ...{ policy, ranker: ranker?.info ?? null, verifier: verifier?.info ?? null, budget: request.budget ?? {} },
      costs: request.costs ?? (await estimateCosts(asked, scorers, sample, workload, context)),
      costs_estimated: !request.costs,
      warnings: [
        ...warnings,
        ...(fallback ? [fallback] : []),
        ...(isGuessed
          ? ["The caller's own work is priced as a call to an endpoint. Give costs to say what it takes."]
          : []),
      ],
      is_awaited: request.prompt != null && asked.source !== "generator" && !request.background,
    };
    if (JSON.stringify([settings, pins]).length > LIMITS.savedScorerCharacters) {
      const message = `A search's scorers and params can have ${formatCount(LIMITS.savedScorerCharacters)} characters. Shorten them.`;
      throw new RequestError("limit_exceeded", message);
    }
    const record: Omit<SearchRecord, "sequence"> = {
      ...{ id, account_id: caller.account, key_id: caller.keyId, settings, pins, workload, standing: AT_THE_START },
      ...{ status: "running", error: null, budget_reached: null, needs: null, steps: 0, ended_at: null },
      ...{
        bytes: shards.reduce((sum, { bytes }) => sum + bytes, 0),
        due_at: Date.now(),
        created_at: new Date().toISOString(),
      },
    };
    transaction.add(searches.complete(record));
    await jobs.wakeAfter(transaction, id);
    return receiptOf(record);
  } catch (error) {
    await searches.markDeleting(id).then(
      () => jobs.enqueue(id),
      // It is due later in any case.
      () => {},
    );
    throw error;
  }
}

async function pinsOf(
  request: SearchRequest,
  asked: Asked,
  scorers: Scorers,
  { caller, endpoints }: AccountContext,
): Promise<Omit<SearchPins, "shards">> {
  const { params, pass_threshold = null } = request;
  const [{ ranker, verifier, models }, { generator }] = [scorers, asked];
  const endpoint = generator && (await endpoints.open(generator.endpoint, "generator"));
  const judged = [caller.account, ranker?.info.fingerprint, verifier?.info.fingerprint, pass_threshold, params ?? {}];
  return {
    ...{ ranker: ranker?.plan.definition ?? null, verifier: verifier?.plan.definition ?? null, models, params },
    ...{ verifier_reads: verifierReads(scorers, asked), pass_threshold, generator },
    calls_at_once: Math.min(endpoint?.max_concurrency ?? 1, MOST_CALLS_AT_ONCE),
    ...{ parallel: request.parallel ?? 1, passes: request.passes ?? 1, choose: request.choose ?? "reward" },
    prompt_budget: request.prompt_budget ?? {},
    pair: ranker && (await fingerprintOf(judged)),
  };
}

/** A curve is fitted once, so that a search does not change course when others end. */
async function policyInUse(
  policy: Policy,
  pair: string | null,
  { searches }: AccountContext,
): Promise<{ policy: Policy; fallback?: string }> {
  if (policy.type !== "learned" || policy.curve) return { policy };
  const fit = pair === null ? { reason: "There is no ranker." } : fitCurve(await searches.histories(pair));
  if ("curve" in fit) return { policy: { ...policy, curve: fit.curve } };
  return {
    policy: DEFAULT_POLICY,
    fallback: `The policy is ${DEFAULT_POLICY.type}, as learned has no curve. ${fit.reason}`,
  };
}

async function isPriced({ generator }: Asked, scorers: Scorers, context: AccountContext): Promise<boolean> {
  const isGeneratorPriced = !!generator && hasPrice(await planGenerator(generator, false, context));
  return isGeneratorPriced || [scorers.ranker, scorers.verifier, scorers.answers].some((each) => each?.plan.hasPrice());
}

async function refuseTooMany({ searches }: AccountContext): Promise<void> {
  const most = LIMITS.runningSearchesOfManyPrompts;
  if ((await searches.countRunningWithManyPrompts()) < most) return;
  const message = `An account can run ${most} searches of many prompts at once. Cancel one, or wait for its end.`;
  throw new RequestError("limit_exceeded", message);
}
