import { sigmoid } from "../../../shared/arithmetic.ts";
import { orError, RequestError, type ResultError } from "../../../shared/errors.ts";
import { formatCount, LIMITS } from "../../../shared/limits.ts";
import type { ComposedInfo } from "../../../shared/schemas/recipe.ts";
import type { Result } from "../../../shared/schemas/score.ts";
import type { ScorerObject } from "../../../shared/schemas/scorer.ts";
import {
  type OpenRlhfRequest,
  type OpenRlhfResponse,
  openRlhfRequestSchema,
  openRlhfResponseSchema,
  rewardQuerySchema,
} from "../../../shared/schemas/trainers.ts";
import type { AccountContext } from "../../account/context.ts";
import { scorerObjectOf } from "../../scoring/planner.ts";
import { readQuery } from "../../trainers/query.ts";
import { pythonFloat, rewardOf } from "../../trainers/reward.ts";
import { refuseManyTurns, type Sample, scoreSamples } from "../../trainers/samples.ts";
import { splitQuery } from "../../trainers/split-query.ts";
import type { AccountRoute } from "../route.ts";
import { FOR_TRAINERS, HOW_TO_CALL, TRAINER_ERRORS } from "./for-trainers.ts";

/** OpenRLHF keeps scores as 32-bit floats, in which a sigmoid soon rounds to the end of its range. */
const MARGIN = 1e-6;

export const openRlhfRoute: AccountRoute<OpenRlhfRequest, OpenRlhfResponse> = {
  ...FOR_TRAINERS,
  operation: "openRlhfReward",
  path: "/openrlhf/get_reward",
  summary: "Answer as OpenRLHF's remote reward model",
  description: HOW_TO_CALL,
  query: rewardQuerySchema,
  body: openRlhfRequestSchema,
  example: { query: ["What is 12 * 12? It is 144."], prompts: ["What is 12 * 12?"], labels: ["144"] },
  answer: openRlhfResponseSchema,
  errors: [...TRAINER_ERRORS, "fingerprint_mismatch", "sandbox_unavailable"],
  async inAccount(body, context) {
    const query = readQuery(rewardQuerySchema, context.inUrl);
    const { scorer, settings, results } = await scoreSamples(samplesOf(body), query, context);
    const column = (value: (result: Result, index: number) => number | boolean): number[] =>
      results.map((result, index) => pythonFloat(Number(value(result, index))));
    const logs: OpenRlhfResponse["extra_logs"] = {
      reward_substituted: column(({ score }) => score === null),
      reward_truncated: column(({ truncated }) => truncated ?? false),
    };
    for (const name of await componentNames(scorer, settings, context)) {
      const own = ({ components = {} }: Result): number | null =>
        Object.hasOwn(components, name) ? (components[name] ?? null) : null;
      logs[`component/${name}`] = column((result) => own(result) ?? 0);
      logs[`component_scored/${name}`] = column((result) => own(result) !== null);
    }
    return {
      rewards: column((result, index) => rewardOf(result, query.on_error, `query[${index}]`)),
      scores: column(filteringScore),
      extra_logs: logs,
    };
  },
};

function samplesOf({ query, prompts, labels }: OpenRlhfRequest): (Sample | ResultError)[] {
  if (query.length > LIMITS.requestCompletions) {
    const message = `The request has over ${formatCount(LIMITS.requestCompletions)} samples. Send fewer at once.`;
    throw new RequestError("limit_exceeded", message, "query");
  }
  refuseManyTurns([...query, ...(prompts ?? [])]);
  return query.map((text, index) =>
    orError(() => ({ ...splitQuery(text, prompts?.[index] ?? ""), label: labels?.[index] })),
  );
}

/** Dynamic filtering drops a group whose mean is 0 or 1: here, one in which all passed or none did. */
function filteringScore({ score, passed }: Result): number {
  if (score === null) return 0;
  return passed === undefined ? Math.min(Math.max(sigmoid(score), MARGIN), 1 - MARGIN) : Number(passed);
}

/** From the scorer and not from its results, since OpenRLHF needs the same keys for every sample. */
async function componentNames(scorer: ScorerObject, settings: object, context: AccountContext): Promise<string[]> {
  const { parts } = settings as ComposedInfo;
  if (scorer.type === "recipe") return Object.keys(parts);
  if (scorer.type !== "switch") return [];
  const names = Object.entries(scorer.cases).map(async ([name, part]) =>
    componentNames(await scorerObjectOf(part, context), parts[name] ?? {}, context),
  );
  return [...new Set((await Promise.all(names)).flat())];
}
