import { z } from "zod";
import { timeoutSchema, voteSchema } from "./common.ts";

export const sqlSchema = z
  .strictObject({
    type: z.literal("sql"),
    partial_credit: z
      .boolean()
      .nullish()
      .describe("Give a wrong result some credit for the columns that it has right."),
    vote: voteSchema,
    timeout_ms: timeoutSchema,
  })
  .meta({ id: "SqlScorer", description: "Runs the query and the reference's on SQLite, and compares their results." });

export const SQL_DEFAULTS = { partial_credit: false, vote: false };
