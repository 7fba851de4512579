import { failedResult, orError } from "../../shared/errors.ts";
import { parseModelName } from "../../shared/model-name.ts";
import { priced } from "../../shared/money/pricing.ts";
import { writtenIn } from "../../shared/recipes/facts.ts";
import type { Group } from "../../shared/schemas/group.ts";
import type { Result } from "../../shared/schemas/score.ts";
import { OPERATOR } from "../env.ts";
import type { TokenizerRecord } from "../models/tokenizer-records.ts";
import type { Planning, Scored } from "./plan.ts";
import type { Work } from "./work.ts";

interface Counter {
  record: TokenizerRecord;
  /** Each count is a result's score, and costs a check. */
  count(groups: Group[], work: Work): Promise<Pick<Scored, "results" | "uses">>;
}

export async function planTokenizer(
  name: string,
  { context: { caller, tokenizers, modelBuckets }, param, tariff }: Planning,
): Promise<Counter> {
  const source = parseModelName(name, `${param}.tokenizer`);
  const record = await tokenizers.find(source, caller);
  return {
    record,
    async count(groups, work) {
      const texts = groups.flatMap(({ completions }) =>
        completions.map((completion) => orError(() => writtenIn(completion).text)),
      );
      const sendable = texts.filter((text) => typeof text === "string");
      const { results } = await work.call({
        type: "count",
        account: caller.account,
        source,
        bucket: await modelBuckets.ifStored(source),
        pinned: record,
        may_download: caller.account === OPERATOR,
        texts: sendable,
      });
      const counted = results.values();
      const all = texts.map((text) =>
        typeof text === "string" ? (counted.next().value as Result) : failedResult(text),
      );
      const check = priced({ checks: 1 }, tariff.prices);
      return {
        results: groups.map(({ completions }) => all.splice(0, completions.length)),
        uses: groups.map(({ completions }) => completions.map(() => check)),
      };
    },
  };
}
