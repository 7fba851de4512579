import { RequestError } from "../../shared/errors.ts";
import { type ModelSource, parseModelName } from "../../shared/model-name.ts";
import { mostTokens } from "../../shared/money/bounds.ts";
import { priced, totalOf } from "../../shared/money/pricing.ts";
import type { Group } from "../../shared/schemas/group.ts";
import type { Model } from "../../shared/schemas/models.ts";
import type { Prices } from "../../shared/schemas/prices.ts";
import { type ModelScorer, purposeOf } from "../../shared/schemas/scorer.ts";
import { type Answers, groupsForWorker, type PinnedModel, type ScoreCall } from "../../shared/worker-protocol.ts";
import { type Caller, OPERATOR } from "../env.ts";
import { type Planner, type Planning, usesOf } from "./plan.ts";
import type { Work } from "./work.ts";

/** By the name that the caller knows. */
export type ModelPins = Record<string, { source: ModelSource; record: Model }>;

interface Found {
  /** As the caller knows it. */
  name: string;
  record: Model;
  pinned: PinnedModel;
  prices: Prices;
}

export const planModel: Planner<"model"> = async (given, planning) => {
  const { caller, forModels, modelBuckets } = planning.context;
  const scorer = forModels?.adapt(given) ?? given;
  const model = await findModel(scorer.model, scorer, planning);
  const referenceName = scorer.implicit?.reference_model;
  const param = `${planning.param}.implicit.reference_model`;
  const reference = referenceName ? await findModel(referenceName, scorer, { ...planning, param }) : undefined;
  const used = reference ? [model, reference] : [model];
  const call = {
    type: "score",
    account: caller.account,
    may_download: caller.account === OPERATOR,
    scorer,
    prepared: forModels?.prepared,
    model: model.pinned,
    reference_model: reference?.pinned,
  } as const;

  // Each model reads every token, and the worker counts them together.
  const usesIn = ({ counts }: Answers["score"]): ReturnType<typeof usesOf> =>
    usesOf(counts, ({ input_tokens = 0, cached_tokens = 0 }) => {
      const shareOf = (tokens: number, index: number): number => Math.floor((tokens + index) / used.length);
      return totalOf(
        used.map(({ prices }, index) =>
          priced({ input_tokens: shareOf(input_tokens, index), cached_tokens: shareOf(cached_tokens, index) }, prices),
        ),
      );
    });
  // Credentials join the call only as it leaves, so that they are in neither the plan's key nor a batch's pins.
  const withBucket = async ({ pinned }: Found): Promise<PinnedModel> => ({
    ...pinned,
    bucket: await modelBuckets.ifStored(pinned.source),
  });
  async function ask(groups: Group[], work: Work, more: Partial<ScoreCall>): Promise<Answers["score"]> {
    const models = { model: await withBucket(model), reference_model: reference && (await withBucket(reference)) };
    try {
      const asked = { ...call, ...models, expect_fingerprint: undefined, ...more, groups: groupsForWorker(groups) };
      return underOfferedNames(await work.call(asked), used);
    } catch (error) {
      if (error instanceof RequestError) error.message = shownMessage(error, used, caller);
      throw error;
    }
  }
  return {
    definition: scorer,
    needsWholeGroups: false,
    key: JSON.stringify(call),
    mostPicos(group) {
      const input_tokens = mostTokens(scorer, model.record, group);
      return totalOf(used.map(({ prices }) => priced({ input_tokens }, prices))).picos;
    },
    quote: async (groups, work) => totalOf(usesIn(await ask(groups, work, { is_dry_run: true })).flat()),
    async run(groups, work, expect_fingerprint) {
      const answer = await ask(groups, work, { expect_fingerprint, counts_within_group: work.countsWithinGroup });
      return { ...answer, uses: usesIn(answer) };
    },
  };
};

async function findModel(given: string, scorer: ModelScorer, { context, param, tariff }: Planning): Promise<Found> {
  const { caller, models, modelPins = {} } = context;
  const { name } = parseModelName(given, param);
  const offer = tariff.offers.get(name);
  // The same for a model that the operator uses as for one that does not exist.
  if (!offer && caller.account !== OPERATOR) {
    const message = `${JSON.stringify(name.slice(0, 200))} is not on offer. Name a model from GET /v1/prices.`;
    throw new RequestError("forbidden", message, param);
  }
  const pin = Object.hasOwn(modelPins, name) ? modelPins[name] : undefined;
  const source = pin?.source ?? parseModelName(offer?.model ?? given, param);
  const record = pin?.record ?? (await models.find(source, purposeOf(scorer), caller));
  modelPins[name] = { source, record };
  const { revision, digest, description } = record;
  return { name, record, pinned: { source, revision, digest, description }, prices: { ...tariff.prices, ...offer } };
}

/** A model that is sold under another name does not give away its own, which may be a path. */
function underOfferedNames(answer: Answers["score"], used: Found[]): Answers["score"] {
  const [model, reference] = used as [Found, Found?];
  if (used.every(({ name, record }) => name === record.name)) return answer;
  answer.scorer.name = model.name;
  if (answer.scorer.implicit && reference) answer.scorer.implicit.name = reference.name;
  for (const { error } of answer.results.flat()) if (error) error.message = renamed(error.message, used);
  return answer;
}

/** What went wrong with the operator's bucket names the bucket. */
function shownMessage({ code, message }: RequestError, used: Found[], caller: Caller): string {
  if (caller.account === OPERATOR || !code.startsWith("bucket_")) return renamed(message, used);
  const names = used.map(({ name }) => name).join(" or ");
  return `The worker could not fetch the files of ${names}. If this goes on, tell the operator.`;
}

function renamed(message: string, used: Found[]): string {
  return used.reduce((text, { name, record }) => text.replaceAll(record.name, () => name), message);
}
