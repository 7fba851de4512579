import { priced } from "../../shared/money/pricing.ts";
import { countCompletions } from "../../shared/schemas/group.ts";
import { type VerifierType, withDefaults } from "../../shared/schemas/verifiers/table.ts";
import { groupsForWorker } from "../../shared/worker-protocol.ts";
import { type Planner, usesOf } from "./plan.ts";

export const planVerifier: Planner<VerifierType> = (scorer, { context: { caller }, tariff: { prices } }) => {
  const options = scorer.type === "code" ? withDefaults(scorer) : undefined;
  const mostMs = options?.type === "code" ? options.total_timeout_ms : 0;
  return {
    definition: scorer,
    needsWholeGroups:
      ("vote" in scorer && !!scorer.vote) || (scorer.type === "code" && scorer.partial_credit === "verpo"),
    key: JSON.stringify(scorer),
    mostPicos: ({ completions: { length } }) => priced({ checks: length, sandbox_ms: length * mostMs }, prices).picos,
    quote: async (groups) => priced({ checks: countCompletions(groups) }, prices),
    async run(groups, work, expect_fingerprint) {
      const call = { type: "verify", account: caller.account, scorer, expect_fingerprint } as const;
      const answer = await work.call({ ...call, keys_answers: work.keysAnswers, groups: groupsForWorker(groups) });
      return { ...answer, uses: usesOf(answer.counts, (counts) => priced(counts, prices)) };
    },
  };
};
