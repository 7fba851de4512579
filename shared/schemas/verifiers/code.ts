import { z } from "zod";
import { timeoutSchema } from "./common.ts";

export const codeSchema = z
  .strictObject({
    type: z.literal("code"),
    language: z.enum(["python", "javascript"]).nullish().describe("Default `python`."),
    partial_credit: z
      .union([z.boolean(), z.enum(["share", "verpo"])])
      .nullish()
      .describe(
        "By default all or nothing. `true` or `share`: the share passed. `verpo`: tests weighted by difficulty.",
      ),
    timeout_ms: timeoutSchema.describe("The time that one test may take, computing or asleep. Default 10,000."),
    total_timeout_ms: z.int().min(50).max(600_000).nullish().describe("That of all its tests. Default 60,000."),
    memory_mb: z.int().min(64).max(2048).nullish().describe("In MiB. Default 512."),
    max_processes: z.int().min(1).max(64).nullish().describe("With threads, and the program itself. Default 16."),
    max_output_bytes: z
      .int()
      .min(1024)
      .max(2 ** 24)
      .nullish()
      .describe("What one run may print. Default 4 MiB."),
    tolerance: z
      .number()
      .nonnegative()
      .nullish()
      .describe("How far, absolutely or relatively, a printed number may be from a decimal in a case. Default 0."),
  })
  .meta({ id: "CodeScorer", description: "Runs the program in a sandbox, against the reference's tests or cases." });

export const CODE_DEFAULTS = {
  language: "python",
  partial_credit: false,
  // One of MBPP's own solutions computes for 5 s on a slow core.
  timeout_ms: 10_000,
  total_timeout_ms: 60_000,
  memory_mb: 512,
  max_processes: 16,
  max_output_bytes: 2 ** 22,
  tolerance: 0,
};
