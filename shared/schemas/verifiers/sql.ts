import { z } from "zod";
import { timeoutSchema, voteSchema } from "./common.ts";

export const sqlSchema = z
  .strictObject({
    type: z.literal("sql"),
    partial_credit: z
      .boolean()
      .nullish()
      .describe("Give a wrong result some credit for the columns that it has right."),
    any_column_order: z.boolean().nullish().describe("Accept the reference's columns in any order."),
    any_tie_order: z
      .boolean()
      .nullish()
      .describe("Accept any order of the rows that tie under the reference's ORDER BY, and any of them at its LIMIT."),
    require_rows: z
      .boolean()
      .nullish()
      .describe("Treat a reference that gives no rows as broken. With `vote`, an empty result has no vote."),
    float_digits: z
      .int()
      .min(1)
      .max(17)
      .nullish()
      .describe("The significant digits to which floats are compared. Default 12; 17 is exact."),
    now: z.iso.datetime().nullish().describe("The time that queries see, in UTC. Default `2025-01-01T00:00:00Z`."),
    vote: voteSchema,
    timeout_ms: timeoutSchema,
  })
  .meta({ id: "SqlScorer", description: "Runs the query and the reference's on SQLite, and compares their results." });

export const SQL_DEFAULTS = {
  partial_credit: false,
  any_column_order: false,
  any_tie_order: false,
  require_rows: false,
  float_digits: 12,
  now: "2025-01-01T00:00:00Z",
  vote: false,
};
