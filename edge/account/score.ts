import { withAdvantages } from "../../shared/advantages.ts";
import { RequestError } from "../../shared/errors.ts";
import { formatCount, LIMITS } from "../../shared/limits.ts";
import { parseModelName } from "../../shared/model-name.ts";
import { countCompletions } from "../../shared/schemas/group.ts";
import type { ScoreRequest, ScoreResponse } from "../../shared/schemas/score.ts";
import type { ModelScorer, Scorer } from "../../shared/schemas/scorer.ts";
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
  const scorer = expand(request.scorer);
  const source = parseModelName(scorer.model, "scorer");
  const { revision, digest } = await models.find(source, caller);
  const answer = await workers.call(
    caller.requestId,
    {
      type: "score",
      account: caller.account,
      source,
      pinned: { revision, digest },
      may_download: caller.account === OPERATOR,
      scorer,
      expect_fingerprint: request.expect_fingerprint ?? undefined,
      groups: request.groups.map(({ prompt, completions, tools }) => ({ prompt, completions, tools })),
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

function expand(scorer: Scorer): ModelScorer {
  if (typeof scorer !== "string") return scorer;
  // A bare word is kept for scorer types and saved scorers, so a typing mistake cannot start a download.
  if (/[\\/]/.test(scorer)) return { type: "model", model: scorer };
  const message = `There is no scorer ${JSON.stringify(scorer)}. Name a model as "org/name", or by a folder's absolute path.`;
  throw new RequestError("invalid_request", message, "scorer");
}
