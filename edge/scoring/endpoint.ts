import type { EndpointScorer } from "../../shared/schemas/endpoint-scorers.ts";
import type { Planner } from "./plan.ts";

export const planEndpoint: Planner<EndpointScorer["type"]> = async (scorer, { context, param }) => {
  const endpoint = await context.endpoints.open(scorer.endpoint, `${param}.endpoint`);
  return {
    definition: scorer,
    needsWholeGroups: scorer.type === "judge" && scorer.mode === "pairwise",
    key: JSON.stringify([scorer, endpoint.url, endpoint.model]),
    run: (groups, work, expect_fingerprint) =>
      work.call({ type: "endpoint", scorer, endpoint, expect_fingerprint, groups }),
  };
};
