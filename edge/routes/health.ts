import { z } from "zod";
import { workerFetch } from "../workers/worker-fetch.ts";
import type { EdgeRoute } from "./route.ts";

const WORKER_TIMEOUT_MS = 10_000;

export const healthRoute: EdgeRoute<{ status: "ok" }> = {
  operation: "health",
  method: "get",
  path: "/health",
  summary: "Say whether requests can be served",
  description: "It asks the worker, and does not wait for inference.",
  access: "anyone",
  answer: z.object({ status: z.literal("ok") }).meta({ id: "Health" }),
  errors: ["worker_unavailable"],
  async atEdge(_, env) {
    const response = await workerFetch(env, "/health", { signal: AbortSignal.timeout(WORKER_TIMEOUT_MS) });
    return response.json();
  },
};
