import { countsOf, roundedUp } from "../../shared/money/pricing.ts";
import { type Estimate, estimateSchema } from "../../shared/schemas/prices.ts";
import { type ScoreRequest, scoreRequestSchema } from "../../shared/schemas/score.ts";
import { prepare } from "../scoring/score.ts";
import type { AccountRoute } from "./route.ts";
import { PLANNING_ERRORS, scoreRoute } from "./score.ts";

export const estimateRoute: AccountRoute<ScoreRequest, Estimate> = {
  operation: "estimate",
  method: "post",
  path: "/v1/estimate",
  summary: "Quote a request to /v1/score",
  description: "It is free, and scores nothing. The operator is quoted what an account would pay.",
  access: "account",
  scopes: ["read", "score"],
  isScoring: true,
  body: scoreRequestSchema,
  example: scoreRoute.example,
  answer: estimateSchema,
  errors: PLANNING_ERRORS,
  async inAccount(request, context) {
    const { plan, work } = await prepare(request, context);
    const max_cost_micros = roundedUp(request.groups.reduce((sum, group) => sum + plan.mostPicos(group), 0n));
    const use = await plan.quote(request.groups, work);
    return { cost_micros: Math.min(roundedUp(use.picos), max_cost_micros), max_cost_micros, usage: countsOf(use) };
  },
};
