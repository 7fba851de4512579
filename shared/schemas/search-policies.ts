import { z } from "zod";

export const SEARCH_LIMITS = {
  prompts: 10_000,
  drawsOfPrompt: 8192,
  draws: 200_000,
  parallel: 64,
  seconds: 604_800,
} as const;

const drawsSchema = z.int().min(1).max(SEARCH_LIMITS.drawsOfPrompt).nullish();
const earlyStopSchema = z
  .boolean()
  .nullish()
  .describe("Stop at the first pass, and not at the end of its batch of verifications. Default true.");

const curveSchema = z
  .strictObject({
    intercept: z.number(),
    slope: z.number().nonnegative(),
    spread: z.number().nonnegative().describe("The standard deviation of one prompt's scores."),
  })
  .meta({ id: "Curve", description: "A candidate passes with the chance sigmoid(intercept + slope * score)." });

const voteFields = {
  draws: drawsSchema.describe("The most to draw. By default all that are given, or else 16."),
  answers: z.enum(["math", "sql", "text"]).nullish().describe("What tells equivalent answers. Default `math`."),
  confidence: z
    .number()
    .gt(0.5)
    .max(1)
    .nullish()
    .describe("Stop when the leader is this likely to stay ahead. Default 0.95; with 1, only when it is certain."),
};

const POLICY_SCHEMAS = [
  z.strictObject({ type: z.literal("adap"), early_stop: earlyStopSchema }).meta({ id: "AdapPolicy" }),
  z.strictObject({ type: z.literal("balanced") }).meta({ id: "BalancedPolicy" }),
  z
    .strictObject({
      type: z.literal("learned"),
      curve: curveSchema.nullish().describe("By default it is fitted to the account's earlier verdicts."),
    })
    .meta({ id: "LearnedPolicy" }),
  z
    .strictObject({
      type: z.literal("fixed"),
      draws: drawsSchema.describe("By default all that are given, or else 16."),
      verifications: drawsSchema.describe("Of the best. By default all that were drawn."),
      early_stop: earlyStopSchema,
    })
    .meta({ id: "FixedPolicy" }),
  z.strictObject({ type: z.literal("best_of_n"), draws: voteFields.draws }).meta({ id: "BestOfNPolicy" }),
  z.strictObject({ type: z.literal("majority"), ...voteFields }).meta({ id: "MajorityPolicy" }),
  z.strictObject({ type: z.literal("weighted"), ...voteFields }).meta({ id: "WeightedPolicy" }),
] as const;

export const policyObjectSchema = z.discriminatedUnion("type", POLICY_SCHEMAS);
export const policySchema = z.union([z.enum(POLICY_SCHEMAS.map(({ shape }) => shape.type.value)), policyObjectSchema]);

const costSchema = z
  .number()
  .min(1e-12, "A policy needs the ratio of the costs, so give at least 1e-12, even for what is free")
  .max(1e15);

export const costsSchema = z
  .strictObject({
    draw: costSchema.describe("Of drawing and ranking one candidate."),
    verify: costSchema.describe("Of verifying one."),
  })
  .meta({ id: "SearchCosts" });

export const countBudgetSchema = z
  .strictObject({
    max_cost: z.number().nonnegative().nullish().describe("In the units of `costs`."),
    max_draws: z.int().nonnegative().nullish(),
    max_verifications: z.int().nonnegative().nullish(),
  })
  .meta({ id: "PromptBudget" });

export const chooseSchema = z
  .enum(["reward", "surprisal", "surprisal_top3"])
  .describe(
    "Among those that passed: the ranker's best (default), the least likely under the generator, " +
      "or the verifier's best of the three least likely.",
  );

export type Policy = z.infer<typeof policyObjectSchema>;
export type Curve = z.infer<typeof curveSchema>;
export type Costs = z.infer<typeof costsSchema>;
export type CountBudget = z.infer<typeof countBudgetSchema>;
export type Choose = z.infer<typeof chooseSchema>;

export function needsVerifier({ type }: Pick<Policy, "type">): boolean {
  return type !== "best_of_n" && type !== "majority" && type !== "weighted";
}
