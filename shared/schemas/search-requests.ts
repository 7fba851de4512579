import { z } from "zod";
import { endpointNameSchema } from "./endpoints.ts";
import { completionSchema, groupSchema } from "./group.ts";
import { MAX_MICROS } from "./ledger.ts";
import { scoreRequestSchema } from "./score.ts";
import { scorerSchema } from "./scorer.ts";
import { chooseSchema, costsSchema, countBudgetSchema, policySchema, SEARCH_LIMITS } from "./search-policies.ts";

const candidatesSchema = z.array(completionSchema).max(SEARCH_LIMITS.drawsOfPrompt);

const promptSchema = groupSchema
  .omit({ completions: true })
  .extend({
    reference: z.unknown().optional().describe("Only the verifier sees it."),
    ranker_reference: z.unknown().optional().describe("The ranker's reference."),
    candidates: candidatesSchema.min(1).nullish().describe("Drawn in this order."),
  })
  .meta({ id: "SearchPrompt" });

const generatorSchema = z
  .strictObject({
    endpoint: endpointNameSchema.describe("A registered OpenAI-compatible endpoint."),
    model: z.string().min(1).max(256).nullish().describe("By default the endpoint's."),
    temperature: z.number().min(0).max(2).nullish().describe("Default 1."),
    top_p: z.number().gt(0).max(1).nullish(),
    max_tokens: z.int().min(1).nullish(),
    stop: z.array(z.string().min(1).max(256)).max(16).nullish(),
    seed: z
      .int()
      .min(0)
      .max(2 ** 30)
      .nullish()
      .describe("A prompt's first call is sent this seed, its second the next, and so on."),
  })
  .meta({ id: "Generator" });

export const budgetSchema = countBudgetSchema
  .extend({
    max_seconds: z.number().positive().max(SEARCH_LIMITS.seconds).nullish().describe("From the search's creation."),
    max_cost_micros: z.int().min(0).max(MAX_MICROS).nullish().describe("On what the platform charges."),
  })
  .meta({ id: "SearchBudget", description: "None is ever exceeded. With many prompts it is for them all." });

const callerSchema = z
  .strictObject({ type: z.literal("caller") })
  .meta({ id: "CallerVerifier", description: "The search asks its caller for each verdict." });

export const searchRequestSchema = z
  .strictObject({
    ...promptSchema.omit({ id: true }).shape,
    prompt: groupSchema.shape.prompt.nullish().describe("Give one of `prompt`, `prompts` and `dataset`."),
    prompts: z.array(promptSchema).min(1).max(SEARCH_LIMITS.prompts).nullish(),
    dataset: z
      .string()
      .max(100)
      .nullish()
      .describe("Its groups are the prompts, and their completions the candidates."),
    group_by: z.string().min(1).max(1000).nullish().describe("For a dataset, as in a batch."),
    generator: z
      .union([endpointNameSchema, generatorSchema])
      .nullish()
      .describe("With neither this nor candidates, the search asks its caller for them."),
    ranker: scorerSchema.nullish().describe("Without one, candidates rank in the order that they were drawn."),
    verifier: z.union([callerSchema, scorerSchema]).nullish(),
    pass_threshold: z.number().nullish().describe("The verifier's least score that passes, in place of its `passed`."),
    params: scoreRequestSchema.shape.params,
    policy: policySchema.nullish().describe("Default `balanced`, or with no verifier `best_of_n`."),
    costs: costsSchema.nullish().describe("In any unit. By default they are estimated, in micro-units of money."),
    budget: budgetSchema.nullish(),
    prompt_budget: countBudgetSchema.nullish().describe("For each of many prompts."),
    parallel: z
      .int()
      .min(1)
      .max(SEARCH_LIMITS.parallel)
      .nullish()
      .describe("A prompt's verifications at once. Default 1, which costs least."),
    passes: z.int().min(1).max(SEARCH_LIMITS.drawsOfPrompt).nullish().describe("How many to find. Default 1."),
    choose: chooseSchema.nullish(),
    background: z.boolean().nullish().describe("Answer at once, even if the candidates are given."),
  })
  .meta({ id: "SearchRequest" });

export const addCandidatesSchema = z
  .strictObject({
    candidates: candidatesSchema.describe(
      "At most `needs.candidates`. If there are fewer, the rest are asked for again.",
    ),
    last: z.boolean().nullish().describe("There will be no more, so the search goes on with what it has."),
  })
  .meta({ id: "AddCandidates" });

const callerVerdictSchema = z
  .strictObject({
    index: z.int().nonnegative(),
    passed: z.boolean().nullish(),
    score: z.number().nullish().describe("For `pass_threshold` or `surprisal_top3`."),
    error: z.string().min(1).max(10_000).nullish().describe("Why there is no verdict. It is not a failed candidate."),
  })
  .meta({ id: "CallerVerdict" });

export const addVerdictsSchema = z
  .strictObject({ verdicts: z.array(callerVerdictSchema).min(1).describe("One for each of `needs.verdicts`.") })
  .meta({ id: "AddVerdicts" });

export const searchPageQuerySchema = z.strictObject({
  from: z.coerce.number().int().min(0).optional().describe("Counted from 0."),
  limit: z.coerce.number().int().min(1).max(1000).optional().describe("Default 100. Long completions shorten a page."),
});

export const traceQuerySchema = searchPageQuerySchema.extend({
  prompt: z.coerce.number().int().min(0).optional().describe("Only this prompt's events."),
});

export type SearchRequest = z.infer<typeof searchRequestSchema>;
export type SearchPrompt = z.infer<typeof promptSchema>;
export type Generator = z.infer<typeof generatorSchema>;
export type SearchBudget = z.infer<typeof budgetSchema>;
export type AddCandidates = z.infer<typeof addCandidatesSchema>;
export type AddVerdicts = z.infer<typeof addVerdictsSchema>;
export type CallerVerdict = z.infer<typeof callerVerdictSchema>;
export type SearchPageQuery = z.infer<typeof searchPageQuerySchema>;
export type TraceQuery = z.infer<typeof traceQuerySchema>;
