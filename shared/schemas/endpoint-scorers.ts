import { z } from "zod";
import { endpointNameSchema } from "./endpoints.ts";

const endpoint = endpointNameSchema.describe("The name of a registered endpoint.");
const anyObject = z.record(z.string(), z.unknown());
const prose = z.string().max(20_000).regex(/\S/, "expected some text");

/** These decide what is asked, and how the reply is read. */
const OWN_FIELDS = ["model", "messages", "stream", "n"];

const chatFields = {
  endpoint,
  model: z.string().min(1).max(256).nullish().describe("In place of the endpoint's."),
  instructions: prose.nullish().describe("Added to the judge's system prompt."),
  reasoning: z.enum(["keep", "strip"]).nullish().describe("Whether the judge sees the completion's. Default `strip`."),
  explain: z.boolean().nullish().describe("Ask for a reason before the verdict. Default true."),
  structured: z.boolean().nullish().describe("Hold the reply to a JSON schema, which not every server can."),
  samples: z.int().min(1).max(16).nullish().describe("Verdicts to average, each from its own call. Default 1."),
  min_samples: z.int().min(1).max(16).nullish().describe("How many must be readable. By default all."),
  temperature: z.number().min(0).max(2).nullish().describe("Default 0, or 1 with several samples."),
  max_tokens: z
    .int()
    .min(1)
    .nullish()
    .describe("Of the judge's reply. By default the server's limit, or 16 for P(yes)."),
  extra_body: anyObject
    .refine((body) => !OWN_FIELDS.some((field) => field in body), { error: `it cannot set ${OWN_FIELDS.join(", ")}` })
    .nullish()
    .describe("Fields for the chat request, such as `reasoning_effort`. A null removes one."),
};

type Sampling = Partial<Record<"samples" | "min_samples", number | null>>;
const hasEnoughSamples = ({ samples, min_samples }: Sampling): boolean => (min_samples ?? 1) <= (samples ?? 1);
const TOO_FEW_SAMPLES = { path: ["min_samples"], error: "it cannot be more than samples" };

const MODE_OF_OPTION = { scale: "rating", normalize: "rating", logprobs: "yes_no", max_opponents: "pairwise" } as const;
const bound = z.int().min(-1000).max(1000);

const judgeSchema = z
  .strictObject({
    type: z.literal("judge"),
    ...chatFields,
    mode: z.enum(["rating", "yes_no", "pairwise"]).nullish().describe("Default `rating`."),
    criteria: prose.nullish().describe("What to judge by. For `yes_no`, the question."),
    scale: z
      .array(bound)
      .length(2)
      .refine(([low = 0, high = 0]) => low < high, { error: "expected the worst rating, then a higher best one" })
      .nullish()
      .describe("The worst and the best rating. Default [1, 10]."),
    normalize: z.boolean().nullish().describe("Map the scale onto 0 to 1. Default true."),
    logprobs: z.boolean().nullish().describe("For `yes_no`: read P(yes) from log-probabilities. Default true."),
    max_opponents: z.int().min(2).max(64).nullish().describe("For `pairwise`: how many each meets. Default 8."),
  })
  .refine(hasEnoughSamples, TOO_FEW_SAMPLES)
  .superRefine((judge, context) => {
    const refuse = (option: string, message: string): void =>
      context.addIssue({ code: "custom", path: [option], message });
    for (const [option, mode] of Object.entries(MODE_OF_OPTION)) {
      if (Reflect.get(judge, option) != null && (judge.mode ?? "rating") !== mode)
        refuse(option, `it is for the mode ${mode}`);
    }
    for (const option of ["explain", "structured"] as const) {
      if (judge[option] && judge.mode === "yes_no" && judge.logprobs !== false)
        refuse(option, "P(yes) is read from the reply's first word; set logprobs to false to use this");
    }
  })
  .meta({ id: "JudgeScorer", description: "Asks a language model for a rating, a yes or no, or a comparison." });

const weight = z
  .number()
  .refine((value) => Math.abs(value) >= 1e-6 && Math.abs(value) <= 1e6, { error: "expected a size from 1e-6 to 1e6" });

const criterionSchema = z
  .strictObject({
    criterion: prose,
    weight: weight.nullish().describe("Negative for a fault. Default 1."),
    points: weight.nullish().describe("Another name for `weight`."),
    category: z.string().max(256).nullish().describe("Each category counts the same."),
    tags: z.array(z.string()).nullish().describe("Ignored."),
  })
  .refine(({ weight, points }) => weight == null || points == null, { error: "give weight or points, not both" })
  .meta({ id: "Criterion" });

export const criteriaSchema = z
  .array(z.union([prose, criterionSchema]))
  .min(1)
  .max(64);

const rubricSchema = z
  .strictObject({
    type: z.literal("rubric"),
    ...chatFields,
    criteria: criteriaSchema
      .nullish()
      .describe("For every prompt. Without them, each group's reference holds its own."),
    factors_at: z
      .string()
      .min(1)
      .max(256)
      .nullish()
      .describe("Where a group's metadata holds the `next_factors` of its last visit. Default `rubric_factors`."),
  })
  .refine(hasEnoughSamples, TOO_FEW_SAMPLES)
  .meta({ id: "RubricScorer", description: "Asks a language model about each of several weighted criteria." });

const remoteSchema = z
  .strictObject({
    type: z.literal("remote"),
    endpoint,
    options: anyObject.nullish().describe("Sent with each completion, and part of the fingerprint."),
  })
  .meta({ id: "RemoteScorer", description: "Posts each completion to your own verifier, in a signed request." });

export const ENDPOINT_SCORER_SCHEMAS = [judgeSchema, rubricSchema, remoteSchema] as const;

export const endpointInfoSchema = z
  .object({
    name: z.string().describe("Its type."),
    fingerprint: z.string().describe("Covers the URL, the model, the options and the prompts, but not the secret."),
    endpoint: z.string(),
    url: z.string(),
    options: anyObject.describe("With their defaults filled in."),
  })
  .meta({ id: "EndpointInfo", description: "The settings that produced a judge's or a remote verifier's scores." });

export type JudgeScorer = z.infer<typeof judgeSchema>;
export type RubricScorer = z.infer<typeof rubricSchema>;
export type RemoteScorer = z.infer<typeof remoteSchema>;
export type EndpointScorer = JudgeScorer | RubricScorer | RemoteScorer;
export type Criteria = z.infer<typeof criteriaSchema>;
export type EndpointInfo = z.infer<typeof endpointInfoSchema>;
