import { z } from "zod";
import { workerFetch } from "../workers/worker-fetch.ts";
import { workerSettings } from "../workers/worker-settings.ts";
import type { EdgeRoute } from "./route.ts";

const WORKER_TIMEOUT_MS = 10_000;

export const healthRoute: EdgeRoute<{ status: "ok" }> = {
  operation: "health",
  method: "get",
  path: "/health",
  summary: "Say whether requests can be served",
  description: "It asks the worker, and does not wait for inference. Pools are not asked, since that would wake them.",
  access: "anyone",
  answer: z.object({ status: z.literal("ok") }).meta({ id: "Health" }),
  errors: ["worker_unavailable"],
  async atEdge(_, env) {
    const { WORKER_URL, WORKER_TOKEN } = workerSettings(env);
    if (!WORKER_URL) return { status: "ok" };
    const signal = AbortSignal.timeout(WORKER_TIMEOUT_MS);
    const response = await workerFetch(`${WORKER_URL}/health`, WORKER_TOKEN, { signal });
    return response.json();
  },
};
