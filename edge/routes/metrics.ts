import { z } from "zod";
import { RequestError } from "../../shared/errors.ts";
import { workerFetch } from "../workers/worker-fetch.ts";
import { workerSettings } from "../workers/worker-settings.ts";
import type { AccountRoute } from "./route.ts";

const WORKER_TIMEOUT_MS = 10_000;

export const metricsRoute: AccountRoute<undefined, string> = {
  operation: "getMetrics",
  method: "get",
  path: "/v1/metrics",
  summary: "Give the worker's metrics, for Prometheus",
  description: "They are of the worker that `serve` starts, or the one at `WORKER_URL`. Pools are not asked.",
  access: "operator",
  answer: z.string(),
  errors: ["not_found", "worker_unavailable"],
  async inAccount(_, { env }) {
    const { WORKER_URL, WORKER_TOKEN } = workerSettings(env);
    if (!WORKER_URL) throw new RequestError("not_found", "Every worker is in a pool. Scrape /metrics on each of them.");
    const signal = AbortSignal.timeout(WORKER_TIMEOUT_MS);
    const response = await workerFetch(`${WORKER_URL}/metrics`, WORKER_TOKEN, { signal });
    return new Response(await response.text(), { headers: { "content-type": "text/plain; version=0.0.4" } });
  },
};
