import { RequestError } from "../../shared/errors.ts";
import { PRESETS } from "../../shared/recipes/presets.ts";
import {
  type PresetList,
  presetListSchema,
  type SavedScorer,
  type SavedScorerList,
  type SaveScorerRequest,
  savedScorerListSchema,
  savedScorerSchema,
  saveScorerSchema,
} from "../../shared/schemas/saved-scorers.ts";
import { isScorerType } from "../../shared/schemas/scorer.ts";
import { planScorer, scorerObjectOf } from "../scoring/planner.ts";
import { Work } from "../scoring/work.ts";
import type { AccountRoute, Route } from "./route.ts";
import { PLANNING_ERRORS } from "./score.ts";

export const saveScorerRoute: AccountRoute<SaveScorerRequest, SavedScorer> = {
  operation: "saveScorer",
  method: "post",
  path: "/v1/scorers",
  summary: "Save a scorer under a name",
  description: "It is checked first. A version never changes, and saving the same scorer again makes no new one.",
  access: "account",
  body: saveScorerSchema,
  example: { name: "short-math", scorer: { type: "recipe", preset: "dapo_overlong", params: { max_length: 8192 } } },
  answer: savedScorerSchema,
  errors: PLANNING_ERRORS,
  async inAccount({ name, scorer }, context) {
    if (isScorerType(name))
      throw new RequestError("invalid_request", `name: ${name} is a type of scorer. Choose another.`, "name");
    const plan = await planScorer(scorer, context);
    await new Work({}, context).settingsOf(plan);
    return context.scorers.save(name, await scorerObjectOf(plan.definition, context));
  },
};

const listScorersRoute: AccountRoute<undefined, SavedScorerList> = {
  operation: "listScorers",
  method: "get",
  path: "/v1/scorers",
  summary: "List the saved scorers",
  description: "Each with its latest version.",
  access: "account",
  answer: savedScorerListSchema,
  errors: [],
  inAccount: async (_, { scorers }) => ({ scorers: await scorers.list() }),
};

const getScorerRoute: AccountRoute<undefined, SavedScorer> = {
  operation: "getScorer",
  method: "get",
  path: "/v1/scorers/{name}",
  summary: "Show a saved scorer",
  description: "`name` gives the latest version, and `name@3` the third.",
  access: "account",
  answer: savedScorerSchema,
  errors: ["not_found"],
  inAccount: (_, { scorers, inUrl }) => scorers.find(inUrl.name ?? "", "name"),
};

const listPresetsRoute: AccountRoute<undefined, PresetList> = {
  operation: "listPresets",
  method: "get",
  path: "/v1/presets",
  summary: "List the preset recipes",
  description: "Each can be named as a recipe's `preset`, or copied and edited.",
  access: "account",
  answer: presetListSchema,
  errors: [],
  inAccount: async () => ({ presets: PRESETS }),
};

export const SCORER_ROUTES: Route[] = [saveScorerRoute, listScorersRoute, getScorerRoute, listPresetsRoute];
