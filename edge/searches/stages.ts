// The paid work of a step. Each stage makes at most one metered call, and leaves its charge in the transaction.
import type { Completion, Group } from "../../shared/schemas/group.ts";
import type { Result } from "../../shared/schemas/score.ts";
import type { Scorer } from "../../shared/schemas/scorer.ts";
import type { Generator } from "../../shared/schemas/search-requests.ts";
import type { AccountContext } from "../account/context.ts";
import { randomId } from "../db/ids.ts";
import { planGenerator } from "../scoring/generator.ts";
import { type Metered, runMetered } from "../scoring/meter.ts";
import { prepare } from "../scoring/score.ts";
import { Work } from "../scoring/work.ts";
import { identityOf, logprobOf, refuseMissingLogprobs, shortError, verdictOf } from "./candidates.ts";
import type { Progress } from "./progress.ts";
import type { SearchRecord } from "./search-records.ts";
import type { Offer, SearchSettings, Step, StoredDraw, StoredPrompt } from "./stored.ts";
import type { Item, Stage } from "./tasks.ts";

export interface Stepping {
  search: SearchRecord;
  progress: Progress;
  context: AccountContext;
}

export interface Taken {
  step: Step;
  metered?: Pick<Metered, "usage" | "listPicos"> | undefined;
  /** Of the blob that it wrote. */
  bytes?: number;
}

export const STAGES: Record<Stage, (items: Item[], stepping: Stepping) => Promise<Taken>> = {
  generate,
  answers,
  rank,
  verify,
};

/** Only the verifier sees `reference`. */
export function groupFor(role: "ranker" | "verifier", stored: StoredPrompt, completions: Completion[]): Group {
  const { id, prompt, tools, metadata } = stored;
  const reference = role === "ranker" ? stored.ranker_reference : stored.reference;
  return { id, prompt, tools, metadata, reference, completions };
}

export function answersScorer({ policy }: Pick<SearchSettings, "policy">): Scorer | null {
  return policy.type === "majority" || policy.type === "weighted"
    ? { type: policy.answers ?? "math", vote: true }
    : null;
}

/** One blob at a time, of which only what is needed stays in memory. */
async function groupsOf(role: "ranker" | "verifier", items: Item[], stepping: Stepping): Promise<Group[]> {
  const { search, progress, context } = stepping;
  const [{ texts }, groups] = [context.searches, [] as Group[]];
  for (const { prompt, place, count, indexes } of items) {
    const state = progress.stateOf(prompt);
    const completions = indexes.length > 0 ? [] : await texts.completions(search.id, place, count);
    for (const index of indexes) completions.push(await texts.completion(search.id, state.placeOf(index)));
    groups.push(groupFor(role, await texts.prompt(search.id, state.place), completions));
  }
  return groups;
}

async function scoringOf(scorer: Scorer, groups: Group[], { search, context }: Stepping, fingerprint?: string) {
  const request = { scorer, groups, params: search.pins.params, expect_fingerprint: fingerprint };
  // A charge must not depend on what the cache held, or a restart would change it.
  const { plan, work } = await prepare({ ...request, count_cached: "within_group" }, context);
  return { work, run: (): Promise<Metered> => runMetered(plan, request, work, context) };
}

async function generate(items: Item[], { search, progress, context }: Stepping): Promise<Taken> {
  const [{ texts }, groups] = [context.searches, [] as Group[]];
  for (const item of items) {
    const { place, calls } = progress.stateOf(item.prompt);
    const { prompt, tools } = await texts.prompt(search.id, place);
    groups.push({ prompt, tools, completions: Array(item.count).fill(""), metadata: { calls } });
  }
  const plan = await planGenerator(search.pins.generator as Generator, search.pins.choose !== "reward", context);
  const metered = await runMetered(plan, { groups }, new Work({}, context), context);
  const made = metered.results.map((own) => ({
    completions: own.flatMap(({ details }) => (details ? [details.completion as Completion] : [])),
  }));
  const blob = randomId("drawn");
  const bytes = await texts.write(search.id, blob, made);
  const offers = items.map(({ prompt, count: calls }, item): Offer => {
    const error = shortError(metered.results[item]?.find(({ error }) => error)?.error ?? null) ?? undefined;
    const count = made[item]?.completions.length ?? 0;
    return { prompt, place: [blob, item, 0], count, bytes: Math.ceil(bytes / items.length), calls, error };
  });
  return { step: { type: "offer", offers }, metered, bytes };
}

async function answers(items: Item[], stepping: Stepping): Promise<Taken> {
  const groups = await groupsOf("verifier", items, stepping);
  const { work, run } = await scoringOf(answersScorer(stepping.search.settings) as Scorer, groups, stepping);
  work.keysAnswers = true;
  const metered = await run();
  const found = items.map(({ prompt }, item) => {
    const results = metered.results[item] as Result[];
    const error = shortError(results.find(({ error }) => error?.fault === "reference")?.error ?? null) ?? undefined;
    return { prompt, keys: results.map(({ details }) => (details?.key as string | undefined) ?? null), error };
  });
  return { step: { type: "answers", answers: found }, metered };
}

async function rank(items: Item[], stepping: Stepping): Promise<Taken> {
  const { pins, settings } = stepping.search;
  const groups = await groupsOf("ranker", items, stepping);
  if (settings.dataset !== null && settings.source === "given" && pins.choose !== "reward") {
    for (const { completions } of groups) refuseMissingLogprobs(completions, "completions");
  }
  const scoring =
    pins.ranker === null ? undefined : await scoringOf(pins.ranker, groups, stepping, settings.ranker?.fingerprint);
  const metered = await scoring?.run();
  const draws = items.map(async ({ prompt, place }, item) => {
    const candidates = (groups[item] as Group).completions.map(async (completion, position): Promise<StoredDraw> => {
      const { score = null, error = null } = metered?.results[item]?.[position] ?? {};
      const identity = await identityOf(completion, pins.verifier_reads);
      return { score, identity, error: shortError(error) ?? undefined, logprob: logprobOf(completion) };
    });
    return {
      prompt,
      from: stepping.progress.stateOf(prompt).run.drawn,
      place,
      candidates: await Promise.all(candidates),
    };
  });
  return { step: { type: "draw", draws: await Promise.all(draws) }, metered };
}

async function verify(items: Item[], stepping: Stepping): Promise<Taken> {
  const { pins, settings } = stepping.search;
  const groups = await groupsOf("verifier", items, stepping);
  const scoring = await scoringOf(pins.verifier as Scorer, groups, stepping, settings.verifier?.fingerprint);
  const metered = await scoring.run();
  const verdicts = items.flatMap(({ prompt, indexes }, item) =>
    indexes.map((index, position) => ({
      ...{ prompt, index },
      ...verdictOf(metered.results[item]?.[position] as Result, pins.pass_threshold),
    })),
  );
  return { step: { type: "verdict", verdicts }, metered };
}
