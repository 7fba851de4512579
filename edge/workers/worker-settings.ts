import { z } from "zod";
import { messageOf, RequestError } from "../../shared/errors.ts";
import { validate } from "../../shared/schemas/validate.ts";
import { DEFAULT_WAIT_SECONDS, workerPoolsSchema, workerUrlSchema } from "../../shared/worker-pools.ts";
import type { Env } from "../env.ts";

const settingsSchema = z.object({
  WORKER_URL: workerUrlSchema.optional(),
  WORKER_POOLS: workerPoolsSchema.default({}),
  WORKER_WAIT_SECONDS: z.coerce.number().min(1).default(DEFAULT_WAIT_SECONDS),
  WORKER_TOKEN: z.string(),
});

export type WorkerSettings = z.infer<typeof settingsSchema>;

export function workerSettings(env: Env): WorkerSettings {
  const { WORKER_URL, WORKER_POOLS: pools, WORKER_WAIT_SECONDS, WORKER_TOKEN } = env;
  try {
    const WORKER_POOLS = typeof pools === "string" ? JSON.parse(pools) : pools;
    const settings = validate(settingsSchema, { WORKER_URL, WORKER_POOLS, WORKER_WAIT_SECONDS, WORKER_TOKEN });
    if (WORKER_URL || Object.keys(settings.WORKER_POOLS).length > 0) return settings;
    throw new Error("Neither WORKER_POOLS nor WORKER_URL is set.");
  } catch (error) {
    const problem = error instanceof SyntaxError ? "WORKER_POOLS is not JSON." : messageOf(error);
    throw new RequestError("worker_unavailable", `The operator must correct the edge's variables. ${problem}`);
  }
}
