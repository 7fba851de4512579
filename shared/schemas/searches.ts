import { z } from "zod";
import { completionSchema, groupIdSchema, groupSchema } from "./group.ts";
import { jobErrorSchema, nextPageSchema } from "./jobs.ts";
import { resultSchema } from "./score.ts";
import { scorerInfoSchema } from "./scorer.ts";
import { costsSchema, policyObjectSchema } from "./search-policies.ts";
import { budgetSchema } from "./search-requests.ts";

const statusSchema = z.enum([
  "running",
  "needs_candidates",
  "needs_verdicts",
  "found",
  "exhausted",
  "budget_reached",
  "cancelled",
  "failed",
]);

const indexSchema = z.int().describe("In the order of the prompt's draws, from 0.");
const rankerScoreSchema = z.number().nullable().describe("The ranker's.");

const bestSchema = z
  .object({
    index: indexSchema,
    completion: completionSchema,
    score: rankerScoreSchema,
    passed: z.boolean().nullable().describe("Null if it has no verdict."),
    votes: z.int().optional().describe("In a vote, how many candidates give its answer."),
  })
  .meta({ id: "BestCandidate" });

const outcomeFields = {
  status: statusSchema,
  error: jobErrorSchema.nullable().describe("Why it failed."),
  best: bestSchema.nullable().describe("One that passed; else the best with no verdict; else the best that failed."),
  drawn: z.int(),
  verified: z.int().describe("With those that gave an error."),
  verifier_errors: z.int(),
  cost: z.number().describe("drawn * costs.draw + verified * costs.verify"),
};

const needsSchema = z
  .object({
    candidates: z.int().optional().describe("How many to post."),
    verdicts: z
      .array(z.object({ index: indexSchema, completion: completionSchema }))
      .optional()
      .describe("The candidates to verify."),
  })
  .meta({ id: "SearchNeeds" });

export const searchSchema = z
  .object({
    id: z.string(),
    title: z.string().describe("The start of the prompt, or the dataset's name."),
    ...outcomeFields,
    needs: needsSchema.nullable().describe("What the caller must post for the search to go on."),
    budget_reached: z.enum(budgetSchema.keyof().options).nullable().describe("Which budget ended it."),
    prompts: z
      .object({ count: z.int(), found: z.int(), failed: z.int() })
      .nullable()
      .describe("For `prompts` or a dataset. Then `best` is null, and each prompt's is in the results."),
    dataset: z.string().nullable(),
    source: z.enum(["given", "generator", "caller"]).describe("Of the candidates."),
    policy: policyObjectSchema.describe("The one in use, which is not `learned` if that fell back."),
    ranker: scorerInfoSchema.nullable(),
    verifier: scorerInfoSchema.nullable().describe("Null when there is none, or it is the caller."),
    costs: costsSchema,
    costs_estimated: z.boolean(),
    budget: budgetSchema,
    cost_micros: z.int().describe("What the platform charged."),
    warnings: z.array(z.string()),
    created_at: z.iso.datetime(),
    ended_at: z.iso.datetime().nullable(),
  })
  .meta({ id: "Search" });

const listedSearchSchema = searchSchema.omit({ best: true, needs: true }).meta({ id: "ListedSearch" });

export const searchListSchema = z
  .object({ searches: z.array(listedSearchSchema).describe("The newest first."), next: nextPageSchema })
  .meta({ id: "SearchList" });

const eventFields = {
  event: z.int().describe("Counted from 0."),
  prompt: z.int().describe("Counted from 0."),
  index: indexSchema,
  cost: z.number().describe("The search's, with this event."),
  seconds: z.number().describe("Since the search was created."),
};

const eventSchema = z.discriminatedUnion("type", [
  z
    .object({
      type: z.literal("draw"),
      ...eventFields,
      completion: completionSchema,
      score: rankerScoreSchema,
      error: resultSchema.shape.error.describe("Why the ranker gave no score. The candidate then ranks last."),
      repeat_of: z.int().optional().describe("The earlier candidate whose verdict it shares."),
      answer: z.int().nullable().optional().describe("In a vote, the first candidate with an equivalent answer."),
      logprob: z.number().optional(),
    })
    .meta({ id: "DrawEvent" }),
  z
    .object({
      type: z.literal("verdict"),
      ...eventFields,
      passed: z.boolean().nullable().describe("Null with an error."),
      score: z.number().nullable().describe("The verifier's."),
      error: resultSchema.shape.error,
      reason: z.string().optional().describe("The start of the verifier's reason."),
    })
    .meta({ id: "VerdictEvent" }),
]);

export const traceSchema = z
  .object({
    events: z.array(eventSchema),
    next: z.int().describe("The `from` of the next page, which is empty until there are more events."),
  })
  .meta({ id: "SearchTrace" });

const promptResultSchema = z
  .object({
    index: z.int().describe("The prompt's, counted from 0."),
    id: groupIdSchema.nullable(),
    prompt: groupSchema.shape.prompt,
    ...outcomeFields,
  })
  .meta({ id: "PromptResult" });

export const searchResultsSchema = z
  .object({ results: z.array(promptResultSchema), next: z.int().nullable().describe("The next `from`, if any.") })
  .meta({ id: "SearchResults" });

export type SearchStatus = z.infer<typeof statusSchema>;
export type BestCandidate = z.infer<typeof bestSchema>;
export type Search = z.infer<typeof searchSchema>;
export type ListedSearch = z.infer<typeof listedSearchSchema>;
export type SearchList = z.infer<typeof searchListSchema>;
export type SearchEvent = z.infer<typeof eventSchema>;
export type SearchTrace = z.infer<typeof traceSchema>;
export type PromptResult = z.infer<typeof promptResultSchema>;
export type SearchResults = z.infer<typeof searchResultsSchema>;

export function hasSearchEnded({ status }: Pick<Search, "status">): boolean {
  return status !== "running" && status !== "needs_candidates" && status !== "needs_verdicts";
}
