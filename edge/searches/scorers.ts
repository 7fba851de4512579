// Looks up the scorers that a search names, and fixes them as they are now.
import { RequestError } from "../../shared/errors.ts";
import type { Scorer, ScorerInfo } from "../../shared/schemas/scorer.ts";
import type { SearchRequest } from "../../shared/schemas/search-requests.ts";
import type { AccountContext } from "../account/context.ts";
import type { ModelPins } from "../scoring/model.ts";
import { planScorer, type WholePlan } from "../scoring/planner.ts";
import { Work } from "../scoring/work.ts";
import { type Asked, refusal } from "./asked.ts";
import { needsThreshold } from "./candidates.ts";
import { answersScorer } from "./stages.ts";
import type { SearchPins } from "./stored.ts";
import { STEP } from "./tasks.ts";

export interface Pinned {
  plan: WholePlan;
  work: Work;
  info: ScorerInfo;
}

export interface Scorers extends Record<"ranker" | "verifier" | "answers", Pinned | null> {
  models: ModelPins;
}

const READING_COMPLETION_METADATA = ["field", "recipe", "switch", "judge", "rubric", "remote"] as const;

export async function pinScorers(request: SearchRequest, asked: Asked, given: AccountContext): Promise<Scorers> {
  const models: ModelPins = {};
  const context = { ...given, modelPins: models };
  async function pin(scorer: Scorer | null | undefined, param: string): Promise<Pinned | null> {
    if (scorer == null) return null;
    const [plan, work] = [await planScorer(scorer, context, param), new Work(request, context)];
    plan.checkParams?.(work.params);
    const info = await work.settingsOf(plan).catch((error: unknown) => {
      if (!(error instanceof RequestError) || !error.param?.startsWith("scorer")) throw error;
      const renamed = (text: string): string => text.replace(/^scorer/, param);
      throw new RequestError(error.code, renamed(error.message), renamed(error.param));
    });
    return { plan, work, info };
  }
  const ranker = await pin(request.ranker, "ranker");
  const verifier = await pin(asked.verifier, "verifier");
  if (verifier?.plan.needsWholeGroups) {
    throw refusal("verifier", "it compares a completion with its group, and a search verifies a few at a time.");
  }
  if (verifier && request.pass_threshold == null && givesNoVerdict(verifier)) throw needsThreshold();
  return { ranker, verifier, answers: await pin(answersScorer(asked), "policy.answers"), models };
}

/** A saved scorer, a switch or a remote verifier shows whether it gives verdicts only when it is called. */
function givesNoVerdict({ plan: { definition, types } }: Pinned): boolean {
  if (typeof definition === "object" && definition.type === "recipe") return definition.passed == null;
  if (typeof definition === "object" && definition.type === "judge") return definition.mode !== "yes_no";
  return types.size === 1 && (types.has("model") || types.has("rubric"));
}

/** Scores that are relative to a group can be compared only if all of a prompt's candidates are ranked together. */
export function refuseSplitRanking(
  { prompt, budget }: SearchRequest,
  { ranker }: Scorers,
  { source, policy }: Asked,
  mostGiven: number,
): void {
  const isInTurns = prompt == null && (budget?.max_cost ?? budget?.max_draws) != null;
  const isOneDraw = (policy.type === "fixed" || policy.type === "best_of_n") && !isInTurns;
  if (!ranker?.plan.needsWholeGroups || (source === "given" && isOneDraw && mostGiven <= STEP.candidates)) return;
  const remedy = `Use the policy fixed or best_of_n, on up to ${STEP.candidates} given candidates, with no max_cost or max_draws that prompts share`;
  throw refusal("ranker", `it compares a completion with its group, and this search draws a few at a time. ${remedy}.`);
}

export function verifierReads(
  { verifier }: Scorers,
  { source, isVerifiedByCaller }: Asked,
): SearchPins["verifier_reads"] {
  const definition = verifier?.plan.definition;
  if (typeof definition === "object" && definition.type === "field") return { path: definition.path };
  const readsMetadata =
    isVerifiedByCaller || READING_COMPLETION_METADATA.some((type) => verifier?.plan.types.has(type));
  return readsMetadata && source !== "generator" ? "all" : "content";
}
