import { z } from "zod";
import { mean } from "../../shared/arithmetic.ts";
import { failedResult, RequestError, ResultError } from "../../shared/errors.ts";
import { jsonIn } from "../../shared/json.ts";
import { valueAt } from "../../shared/path.ts";
import { type Criteria, criteriaSchema } from "../../shared/schemas/endpoint-scorers.ts";
import type { Group } from "../../shared/schemas/group.ts";
import type { Result } from "../../shared/schemas/score.ts";
import { validate } from "../../shared/schemas/validate.ts";
import { ask, CUT_OFF, callsOf, candidatesOf, type Finding } from "./ask.ts";
import type { Finish, Jobs } from "./jobs.ts";
import { defused } from "./material.ts";
import type { RubricOptions } from "./options.ts";
import { settingOf, TASKS } from "./prompts.ts";
import { nextFactors, rubricScore, type Weighted } from "./rubric-weights.ts";
import { YES_OR_NO } from "./verdicts.ts";

type Criterion = Weighted & { task: string };

const referenceSchema = z.strictObject({ criteria: criteriaSchema, answer: z.unknown().optional() });
const factorsSchema = z.array(z.number().min(0.01).max(100));

/** Each criterion is a question of its own, so that its verdict does not depend on the others. */
export function judgeByRubric(group: Group, options: RubricOptions, jobs: Jobs): Finish {
  const rubric = options.criteria ? { criteria: options.criteria, answer: group.reference } : rubricIn(group.reference);
  const criteria = weighted(rubric.criteria, valueAt(group.metadata, options.factors_at), options.factors_at);
  const setting = settingOf(group, rubric.answer);
  const asked = candidatesOf(group, options).map((candidate): Result | (() => Finding | ResultError)[] => {
    if (candidate instanceof ResultError) return failedResult(candidate);
    if (candidate.isCutOff) {
      const worst = criteria.map(({ weight }) => Number(weight < 0));
      return { score: rubricScore(criteria, worst), error: null, details: { reason: CUT_OFF } };
    }
    return criteria.map(({ task }) =>
      ask({ setting, candidates: [candidate], task, choices: YES_OR_NO }, options, jobs),
    );
  });
  return () => {
    const judged: number[][] = [];
    const calls = asked.map(() => 0);
    const results = asked.map((own, row): Result => {
      if (!Array.isArray(own)) return own;
      const findings = own.map((finding) => finding());
      const failure = findings.find((finding) => finding instanceof ResultError);
      if (failure) return failedResult(failure);
      const verdicts = (findings as Finding[]).map(({ value, reason }) => ({ met: value, reason }));
      const met = verdicts.map((verdict) => verdict.met);
      judged.push(met);
      calls[row] = findings.reduce((sum, finding) => sum + callsOf(finding), 0);
      return { score: rubricScore(criteria, met), error: null, details: { criteria: verdicts } };
    });
    return { results, calls, details: groupDetails(criteria, judged) };
  };
}

function groupDetails(criteria: Criterion[], judged: number[][]): Record<string, unknown> {
  // The caller passes factors back whatever happened, so a visit that taught nothing leaves them as they were.
  if (judged.length === 0) return { next_factors: criteria.map(({ factor }) => factor) };
  const rates = criteria.map((_, index) => mean(judged.map((met) => met[index] as number)));
  return {
    met_rates: rates,
    saturated: criteria.flatMap(({ weight }, index) => (rates[index] === Number(weight > 0) ? [index] : [])),
    next_factors: nextFactors(criteria, rates),
  };
}

function rubricIn(reference: unknown): z.infer<typeof referenceSchema> {
  const given = typeof reference === "string" ? jsonIn(reference) : reference;
  try {
    return validate(referenceSchema, Array.isArray(given) || given == null ? { criteria: given ?? undefined } : given);
  } catch (error) {
    if (!(error instanceof RequestError)) throw error;
    const wanted = "The scorer has no criteria, so the reference must be a list of them, or {criteria, answer}.";
    throw new ResultError("invalid_reference", `${wanted} ${error.message}`);
  }
}

function weighted(criteria: Criteria, givenFactors: unknown, place: string): Criterion[] {
  const factors = factorsSchema.safeParse(givenFactors ?? criteria.map(() => 1)).data;
  if (factors?.length !== criteria.length) {
    const message = `metadata.${place} must have a factor from 0.01 to 100 for each of the ${criteria.length} criteria.`;
    throw new ResultError("invalid_reference", message);
  }
  return criteria.map((given, index) => {
    const { criterion, weight, points, category } = typeof given === "string" ? { criterion: given } : given;
    const task = TASKS.criterion(defused(criterion));
    return { task, weight: weight ?? points ?? 1, category: category ?? "", factor: factors[index] as number };
  });
}
