import { withAdvantages } from "../../shared/advantages.ts";
import { RequestError } from "../../shared/errors.ts";
import { formatCount, LIMITS } from "../../shared/limits.ts";
import { countCompletions } from "../../shared/schemas/group.ts";
import type { ScoreRequest, ScoreResponse } from "../../shared/schemas/score.ts";
import type { AccountContext } from "../account/context.ts";
import { runMetered } from "./meter.ts";
import type { Plan } from "./plan.ts";
import { planScorer, type WholePlan } from "./planner.ts";
import { Work } from "./work.ts";

/**
 * The one scoring path: whatever is scored is turned into groups and comes through here. `hasWholeGroups` is false
 * for a route that is sent completions one at a time.
 */
export async function score(
  request: ScoreRequest,
  context: AccountContext,
  hasWholeGroups = true,
): Promise<ScoreResponse> {
  const { plan, work } = await prepare(request, context, hasWholeGroups);
  const { scorer, results, details, usage } = await runMetered(plan, request, work, context);
  const groups = results.map((own, index) => ({
    id: request.groups[index]?.id ?? null,
    results: own,
    details: details[index],
  }));
  return {
    id: context.caller.requestId,
    scorer: plan.needsWholeGroups ? { ...scorer, needs_whole_groups: true } : scorer,
    groups: withAdvantages(groups, request.advantage),
    usage,
  };
}

/** Refuses all that can be refused before anything runs. */
export async function prepare(
  request: ScoreRequest,
  context: AccountContext,
  hasWholeGroups = true,
): Promise<{ plan: WholePlan; work: Work }> {
  const completions = countCompletions(request.groups);
  if (completions > LIMITS.requestCompletions) {
    const counts = `${formatCount(completions)} completions, over the limit of ${formatCount(LIMITS.requestCompletions)}`;
    throw new RequestError("limit_exceeded", `The request has ${counts}. Send fewer groups at once.`, "groups");
  }
  const plan = await planScorer(request.scorer, context);
  if (plan.needsWholeGroups && !hasWholeGroups) {
    const message =
      "This scorer compares a completion with its group, which this route never sees whole. Use POST /v1/score.";
    throw new RequestError("invalid_request", message, "scorer");
  }
  refuseStrayWeights(request.advantage, plan);
  const work = new Work(request, context);
  // A request with no groups only asks for the settings.
  if (completions > 0) plan.checkParams?.(work.params);
  return { plan, work };
}

function refuseStrayWeights(advantage: ScoreRequest["advantage"], plan: Plan): void {
  if (typeof advantage !== "object" || !advantage?.weights) return;
  const names = new Set(plan.rewardNames?.(advantage.type === "gdpo"));
  const stray = Object.keys(advantage.weights).find((name) => !names.has(name));
  if (stray === undefined) return;
  const param = `advantage.weights.${stray.slice(0, 80)}`;
  const known = names.size > 0 ? `There are ${[...names].join(", ")}.` : "This scorer has none.";
  throw new RequestError(
    "invalid_request",
    `${param}: a weight is for a channel, or with GDPO a component. ${known}`,
    param,
  );
}
