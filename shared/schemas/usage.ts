import { z } from "zod";
import { countsSchema } from "./counts.ts";

export const usageQuerySchema = z.strictObject({
  from: z.iso.date().optional().describe("The first day, in UTC. By default 30 days are shown."),
  to: z.iso.date().optional().describe("The last day. Default today."),
  by: z
    .string()
    .regex(/^(day|key|scorer)(,(day|key|scorer))*$/, "expected some of day, key and scorer, with commas between")
    .optional()
    .describe("Some of `day`, `key` and `scorer`, with commas between. Default all three."),
  format: z.enum(["json", "csv"]).optional(),
});

const totalsSchema = z.object({
  requests: z.int(),
  completions: z.int().describe("Those that got a score."),
  ...countsSchema.shape,
  cost_micros: z.int(),
});

export const usageReportSchema = z
  .object({
    from: z.iso.date(),
    to: z.iso.date(),
    rows: z.array(
      z.object({
        day: z.iso.date().optional(),
        key_id: z.string().optional(),
        key_name: z.string().optional(),
        scorer: z.string().optional(),
        ...totalsSchema.shape,
      }),
    ),
    total: totalsSchema,
  })
  .meta({ id: "UsageReport" });

export const TOTALLED = Object.keys(totalsSchema.shape) as (keyof UsageTotals)[];

export type UsageQuery = z.infer<typeof usageQuerySchema>;
export type UsageTotals = z.infer<typeof totalsSchema>;
export type UsageReport = z.infer<typeof usageReportSchema>;
