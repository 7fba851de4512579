import { z } from "zod";

const endpoint = z.string().min(1).max(64).describe("The name of a registered endpoint.");

export const ENDPOINT_SCORER_SCHEMAS = [
  z.strictObject({ type: z.literal("judge"), endpoint }).meta({ id: "JudgeScorer" }),
  z.strictObject({ type: z.literal("rubric"), endpoint }).meta({ id: "RubricScorer" }),
  z.strictObject({ type: z.literal("remote"), endpoint }).meta({ id: "RemoteScorer" }),
] as const;

export type EndpointScorer = z.infer<(typeof ENDPOINT_SCORER_SCHEMAS)[number]>;
