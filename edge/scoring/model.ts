import { parseModelName } from "../../shared/model-name.ts";
import { purposeOf } from "../../shared/schemas/scorer.ts";
import { groupsForWorker, type PinnedModel } from "../../shared/worker-protocol.ts";
import { OPERATOR } from "../env.ts";
import type { Planner } from "./plan.ts";

export const planModel: Planner<"model"> = async (given, { context: { caller, models, forModels }, param }) => {
  const scorer = forModels?.adapt(given) ?? given;
  async function pin(name: string, place: string): Promise<PinnedModel> {
    const source = parseModelName(name, place);
    const { revision, digest, description } = await models.find(source, purposeOf(scorer), caller);
    return { source, revision, digest, description };
  }
  const model = await pin(scorer.model, param);
  const referenceName = scorer.implicit?.reference_model;
  const reference_model = referenceName ? await pin(referenceName, `${param}.implicit.reference_model`) : undefined;
  const call = {
    type: "score",
    account: caller.account,
    may_download: caller.account === OPERATOR,
    scorer,
    prepared: forModels?.prepared,
    model,
    reference_model,
  } as const;
  return {
    definition: scorer,
    needsWholeGroups: false,
    key: JSON.stringify(call),
    async run(groups, work, expect_fingerprint) {
      const { input_tokens, cached_tokens, ...scored } = await work.call({
        ...call,
        expect_fingerprint,
        groups: groupsForWorker(groups),
      });
      work.usage.input_tokens += input_tokens;
      work.usage.cached_tokens += cached_tokens;
      return scored;
    },
  };
};
