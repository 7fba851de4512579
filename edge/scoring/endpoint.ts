import type { EndpointScorer } from "../../shared/schemas/endpoint-scorers.ts";
import type { Planner } from "./plan.ts";

export const planEndpoint: Planner<EndpointScorer["type"]> = () => {
  throw new Error("unwritten");
};
