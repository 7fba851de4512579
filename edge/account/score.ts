import { withAdvantages } from "../../shared/advantages.ts";
import { RequestError } from "../../shared/errors.ts";
import { formatCount, LIMITS } from "../../shared/limits.ts";
import { parseModelName } from "../../shared/model-name.ts";
import { countCompletions } from "../../shared/schemas/group.ts";
import type { ScoreRequest, ScoreResponse } from "../../shared/schemas/score.ts";
import {
  type ModelScorer,
  purposeOf,
  type Scorer,
  type ScorerObject,
  scorerObjectSchema,
} from "../../shared/schemas/scorer.ts";
import { validate } from "../../shared/schemas/validate.ts";
import { VERIFIER_TYPES } from "../../shared/schemas/verifiers/table.ts";
import type { Answers, PinnedModel, ScoreCall } from "../../shared/worker-protocol.ts";
import { OPERATOR } from "../env.ts";
import type { AccountContext } from "./context.ts";

type Work = Pick<ScoreCall, "groups" | "expect_fingerprint">;

/** The one scoring path: whatever is scored is turned into groups and comes through here. */
export async function score(request: ScoreRequest, context: AccountContext): Promise<ScoreResponse> {
  const { caller, workers, signal } = context;
  const completions = countCompletions(request.groups);
  if (completions > LIMITS.requestCompletions) {
    const counts = `${formatCount(completions)} completions, over the limit of ${formatCount(LIMITS.requestCompletions)}`;
    throw new RequestError("limit_exceeded", `The request has ${counts}. Send fewer groups at once.`, "groups");
  }
  const scorer = expandScorer(request.scorer);
  const work = {
    expect_fingerprint: request.expect_fingerprint ?? undefined,
    groups: request.groups.map(({ prompt, completions, tools, reference }) => ({
      prompt,
      completions,
      tools,
      reference,
    })),
  };
  const answer =
    scorer.type === "model"
      ? await scoreByModel(scorer, work, context)
      : {
          input_tokens: 0,
          cached_tokens: 0,
          ...(await workers.call(caller.requestId, { type: "verify", scorer, ...work }, signal)),
        };
  const groups = answer.results.map((results, index) => ({ id: request.groups[index]?.id ?? null, results }));
  return {
    id: caller.requestId,
    scorer: answer.scorer,
    groups: withAdvantages(groups, request.advantage),
    usage: { input_tokens: answer.input_tokens, cached_tokens: answer.cached_tokens, cost_micros: 0 },
  };
}

async function scoreByModel(
  scorer: ModelScorer,
  work: Work,
  { caller, models, workers, signal }: AccountContext,
): Promise<Answers["score"]> {
  async function pin(name: string, param: string): Promise<PinnedModel> {
    const source = parseModelName(name, param);
    const { revision, digest, description } = await models.find(source, purposeOf(scorer), caller);
    return { source, revision, digest, description };
  }
  const model = await pin(scorer.model, "scorer");
  const referenceName = scorer.implicit?.reference_model;
  const call: ScoreCall = {
    type: "score",
    account: caller.account,
    model,
    reference_model: referenceName ? await pin(referenceName, "scorer.implicit.reference_model") : undefined,
    may_download: caller.account === OPERATOR,
    scorer,
    ...work,
  };
  return workers.call(caller.requestId, call, signal);
}

export function expandScorer(scorer: Scorer): ScorerObject {
  if (typeof scorer !== "string") return scorer;
  // A bare word is kept for scorer types and saved scorers, so a typing mistake cannot start a download.
  if (/[\\/]/.test(scorer)) return { type: "model", model: scorer };
  if (VERIFIER_TYPES.some((type) => type === scorer)) return validate(scorerObjectSchema, { type: scorer });
  const message =
    `There is no scorer ${JSON.stringify(scorer)}. Name a verifier (${VERIFIER_TYPES.join(", ")}), ` +
    'or a model as "org/name" or by a folder\'s absolute path.';
  throw new RequestError("invalid_request", message, "scorer");
}
