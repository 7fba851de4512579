import { mostEndpointCalls } from "../../shared/money/bounds.ts";
import { priced, totalOf, type Use } from "../../shared/money/pricing.ts";
import type { EndpointScorer } from "../../shared/schemas/endpoint-scorers.ts";
import type { Group } from "../../shared/schemas/group.ts";
import { type Planner, usesOf } from "./plan.ts";

export const planEndpoint: Planner<EndpointScorer["type"]> = async (scorer, { context, param, tariff: { prices } }) => {
  const endpoint = await context.endpoints.open(scorer.endpoint, `${param}.endpoint`);
  const most = (group: Group): Use => priced({ endpoint_calls: mostEndpointCalls(scorer, group) }, prices);
  return {
    definition: scorer,
    needsWholeGroups: scorer.type === "judge" && scorer.mode === "pairwise",
    key: JSON.stringify([scorer, endpoint.url, endpoint.model]),
    mostPicos: (group) => most(group).picos,
    quote: async (groups) => totalOf(groups.map(most)),
    async run(groups, work, expect_fingerprint) {
      const answer = await work.call({ type: "endpoint", scorer, endpoint, expect_fingerprint, groups });
      return { ...answer, uses: usesOf(answer.counts, (counts) => priced(counts, prices)) };
    },
  };
};
