import { z } from "zod";
import { messageSchema } from "./group.ts";

// Bodies are other projects' shapes, so their unknown fields are ignored. Queries are ours, and theirs are refused.

const switchSchema = z.enum(["true", "false", "1", "0"]);

export const commonQueryFields = {
  on_error: z
    .string()
    .refine((text) => text === "fail" || (text.trim() !== "" && Number.isFinite(Number(text))), {
      error: 'expected "fail" or a number, since this protocol cannot skip a sample',
    })
    .optional()
    .describe("`fail` (default), or the number to answer for a sample that cannot be scored."),
  truncate: switchSchema.optional().describe("Sets `truncate` for every model in the scorer."),
};

export const rewardQuerySchema = z.strictObject({
  scorer: z.string().describe("A type, a saved scorer, a model, or a scorer's JSON."),
  ...commonQueryFields,
  params: z.string().optional().describe("Values for formulas, as JSON. `params.NAME=VALUE` sets one."),
  expect_fingerprint: z.string().optional().describe("Answer 409 unless the scorer has this fingerprint."),
});

export const slimeQuerySchema = rewardQuerySchema.extend({
  details: switchSchema.optional().describe("Answer `{reward, outcome}`, for slime's `--reward-key reward`."),
  turns: switchSchema.optional().describe("Read chat markup in the response as turns, for rollouts with tools."),
});

const promptSchema = z.union([z.string(), z.array(messageSchema)]);

export const openRlhfRequestSchema = z
  .object({
    query: z.array(z.string()).describe("Each is a prompt and its response, decoded with the policy's special tokens."),
    prompts: z.array(z.string().nullable()).nullish().describe("Show where each response starts."),
    labels: z.array(z.unknown()).nullish().describe("The references."),
  })
  .superRefine(({ query, prompts, labels }, context) => {
    for (const [name, list] of Object.entries({ prompts, labels })) {
      if (!list?.length || list.length === query.length) continue;
      const message = `expected one for each query, but there are ${list.length} for ${query.length}`;
      context.addIssue({ code: "custom", path: [name], message, input: list });
    }
  })
  .meta({ id: "OpenRlhfRequest" });

export const openRlhfResponseSchema = z
  .object({
    rewards: z.array(z.number()),
    scores: z.array(z.number()).describe("For dynamic filtering: 1 or 0 by `passed`, or else the reward's sigmoid."),
    extra_logs: z.record(z.string(), z.array(z.number())).describe("The keys depend only on the scorer."),
  })
  .meta({ id: "OpenRlhfResponse" });

export const slimeRequestSchema = z
  .object({
    prompt: promptSchema.describe("Rendered with the policy's chat template, plain text, or messages."),
    response: z.string(),
    label: z.unknown().optional().describe("The reference."),
  })
  .meta({ id: "SlimeRequest" });

export const slimeResponseSchema = z.union([
  z.number(),
  z
    .object({
      reward: z.number(),
      outcome: z.string().describe("`scored`, `truncated`, or the code of the error that `on_error` stood in for."),
    })
    .meta({ id: "SlimeDetails" }),
]);

export type RewardQuery = z.infer<typeof rewardQuerySchema>;
export type OpenRlhfRequest = z.infer<typeof openRlhfRequestSchema>;
export type OpenRlhfResponse = z.infer<typeof openRlhfResponseSchema>;
export type SlimeRequest = z.infer<typeof slimeRequestSchema>;
export type SlimeResponse = z.infer<typeof slimeResponseSchema>;
