import { z } from "zod";
import { timeoutSchema, voteSchema } from "./common.ts";

export const textSchema = z
  .strictObject({
    type: z.literal("text"),
    match: z.enum(["exact", "contains", "regex", "f1"]).nullish().describe("Default `exact`."),
    ignore_case: z.boolean().nullish().describe("Default true, but false for `regex`."),
    ignore_articles: z.boolean().nullish().describe("Drop a, an and the. Default false, but true for `f1`."),
    whitespace: z
      .enum(["collapse", "keep", "ignore"])
      .nullish()
      .describe("By default a run of it is one space. `keep` only trims the ends; `ignore` drops it all."),
    punctuation: z
      .enum(["sentence", "keep", "ignore"])
      .nullish()
      .describe("By default a sentence's marks are dropped. `ignore` drops all, as SQuAD does, so -5 equals 5."),
    unicode: z
      .enum(["canonical", "keep", "compatible", "unaccented"])
      .nullish()
      .describe("`canonical` (default) is NFC with plain quotes and minus signs; `compatible` is NFKC."),
    pass_threshold: z.number().gt(0).max(1).nullish().describe("The least F1 that passes. Default 1."),
    vote: voteSchema,
    timeout_ms: timeoutSchema,
  })
  .meta({ id: "TextScorer", description: "Compares the answer with the reference as text." });

/** Those of `ignore_case` and `ignore_articles` depend on `match`. */
export const TEXT_DEFAULTS = {
  match: "exact",
  whitespace: "collapse",
  punctuation: "sentence",
  unicode: "canonical",
  pass_threshold: 1,
  vote: false,
};
