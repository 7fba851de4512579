import { withAdvantages } from "../../shared/advantages.ts";
import { RequestError } from "../../shared/errors.ts";
import { formatCount, LIMITS } from "../../shared/limits.ts";
import { parseModelName } from "../../shared/model-name.ts";
import { countCompletions } from "../../shared/schemas/group.ts";
import type { ScoreRequest, ScoreResponse } from "../../shared/schemas/score.ts";
import { type ModelScorer, purposeOf, type Scorer } from "../../shared/schemas/scorer.ts";
import type { PinnedModel } from "../../shared/worker-protocol.ts";
import { OPERATOR } from "../env.ts";
import type { AccountContext } from "./context.ts";

/** The one scoring path: whatever is scored is turned into groups and comes through here. */
export async function score(request: ScoreRequest, context: AccountContext): Promise<ScoreResponse> {
  const { caller, models, workers, signal } = context;
  const completions = countCompletions(request.groups);
  if (completions > LIMITS.requestCompletions) {
    const counts = `${formatCount(completions)} completions, over the limit of ${formatCount(LIMITS.requestCompletions)}`;
    throw new RequestError("limit_exceeded", `The request has ${counts}. Send fewer groups at once.`, "groups");
  }
  const scorer = expandScorer(request.scorer);
  async function pin(name: string, param: string): Promise<PinnedModel> {
    const source = parseModelName(name, param);
    const { revision, digest, description } = await models.find(source, purposeOf(scorer), caller);
    return { source, revision, digest, description };
  }
  const model = await pin(scorer.model, "scorer");
  const referenceName = scorer.implicit?.reference_model;
  const referenceModel = referenceName ? await pin(referenceName, "scorer.implicit.reference_model") : undefined;
  const answer = await workers.call(
    caller.requestId,
    {
      type: "score",
      account: caller.account,
      model,
      reference_model: referenceModel,
      may_download: caller.account === OPERATOR,
      scorer,
      expect_fingerprint: request.expect_fingerprint ?? undefined,
      groups: request.groups.map(({ prompt, completions, tools, reference }) => ({
        prompt,
        completions,
        tools,
        reference,
      })),
    },
    signal,
  );
  const groups = answer.results.map((results, index) => ({ id: request.groups[index]?.id ?? null, results }));
  return {
    id: caller.requestId,
    scorer: answer.scorer,
    groups: withAdvantages(groups, request.advantage),
    usage: { input_tokens: answer.input_tokens, cached_tokens: answer.cached_tokens, cost_micros: 0 },
  };
}

export function expandScorer(scorer: Scorer): ModelScorer {
  if (typeof scorer !== "string") return scorer;
  // A bare word is kept for scorer types and saved scorers, so a typing mistake cannot start a download.
  if (/[\\/]/.test(scorer)) return { type: "model", model: scorer };
  const message = `There is no scorer ${JSON.stringify(scorer)}. Name a model as "org/name", or by a folder's absolute path.`;
  throw new RequestError("invalid_request", message, "scorer");
}
