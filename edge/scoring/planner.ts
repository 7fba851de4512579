import { RequestError } from "../../shared/errors.ts";
import { LIMITS } from "../../shared/limits.ts";
import { isScorerType, type Scorer, type ScorerObject, scorerObjectSchema } from "../../shared/schemas/scorer.ts";
import { validate } from "../../shared/schemas/validate.ts";
import type { AccountContext } from "../account/context.ts";
import { planEndpoint } from "./endpoint.ts";
import { planModel } from "./model.ts";
import { hasPrice, type Plan, type Planning } from "./plan.ts";
import { planRecipe } from "./recipe.ts";
import { planSwitch } from "./switch.ts";
import { planVerifier } from "./verifier.ts";

/** Undefined for the name of a saved scorer. A name with no slash is never a model's, so a typing mistake starts no download. */
function expandScorer(scorer: Scorer): ScorerObject | undefined {
  if (typeof scorer !== "string") return scorer;
  if (/[\\/]/.test(scorer)) return { type: "model", model: scorer };
  return isScorerType(scorer) ? validate(scorerObjectSchema, { type: scorer }) : undefined;
}

/** A scorer's outermost object, with a saved one looked up. */
export async function scorerObjectOf(scorer: Scorer, context: AccountContext, param = "scorer"): Promise<ScorerObject> {
  return expandScorer(scorer) ?? (await context.scorers.find(scorer as string, param)).scorer;
}

export interface WholePlan extends Plan {
  /** Of all its parts. */
  types: Set<ScorerObject["type"]>;
  /** Whether any part has a price, also one that a switch gives only some groups. */
  hasPrice(): boolean;
}

export async function planScorer(root: Scorer, context: AccountContext, rootParam = "scorer"): Promise<WholePlan> {
  const types: WholePlan["types"] = new Set();
  const tariff = await context.prices.current();
  const parts: Plan[] = [];
  let count = 0;
  async function plan(given: Scorer, param: string, levels: number): Promise<Plan> {
    const saved = expandScorer(given) ? undefined : await context.scorers.find(given as string, param);
    const scorer = saved?.scorer ?? (expandScorer(given) as ScorerObject);
    types.add(scorer.type);
    const isComposed = scorer.type === "recipe" || scorer.type === "switch";
    if (++count > LIMITS.scorerParts || (isComposed && levels >= LIMITS.recipeLevels)) {
      const limits = `${LIMITS.recipeLevels} levels of recipes and switches, and ${LIMITS.scorerParts} parts in all`;
      throw new RequestError("limit_exceeded", `A scorer can have ${limits}. Flatten it.`, param);
    }
    const own = await planObject(scorer, {
      context,
      tariff,
      param,
      planPart: (part, place) => plan(part, `${param}.${place}`, levels + 1),
    });
    parts.push(own);
    if (!saved) return own;
    const name = `${saved.name}@${saved.version}`;
    return {
      ...own,
      definition: name,
      key: own.key && `${name} ${own.key}`,
      async run(...asked) {
        const scored = await own.run(...asked);
        return { ...scored, scorer: { ...scored.scorer, name } };
      },
    };
  }
  return { ...(await plan(root, rootParam, 0)), types, hasPrice: () => parts.some(hasPrice) };
}

function planObject(scorer: ScorerObject, planning: Planning): Plan | Promise<Plan> {
  switch (scorer.type) {
    case "model":
      return planModel(scorer, planning);
    case "recipe":
      return planRecipe(scorer, planning);
    case "switch":
      return planSwitch(scorer, planning);
    case "judge":
    case "rubric":
    case "remote":
      return planEndpoint(scorer, planning);
    default:
      return planVerifier(scorer, planning);
  }
}
