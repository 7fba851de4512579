import { z } from "zod";

/** Everything that has a price. */
export const countsSchema = z.object({
  input_tokens: z.int().describe("The tokens of every scored completion, each with its prompt."),
  cached_tokens: z.int().describe("The part of `input_tokens` that did not have to be computed."),
  checks: z.int().describe("One for each completion that a verifier scored."),
  sandbox_ms: z.int().describe("The time that programs ran."),
  endpoint_calls: z.int().describe("Calls to judges and remote verifiers that gave a verdict."),
});

export type Counts = z.infer<typeof countsSchema>;

export const COUNTED = Object.keys(countsSchema.shape) as (keyof Counts)[];
