import { drizzle } from "drizzle-orm/d1";
import { type ModelList, modelListSchema } from "../../shared/schemas/models.ts";
import type { WorkerStatus } from "../../shared/worker-protocol.ts";
import { models } from "../db/tables.ts";
import { OPERATOR } from "../env.ts";
import { SILENCE_MS, workerFetch } from "../workers/worker-fetch.ts";
import type { AccountRoute } from "./route.ts";

export const listModelsRoute: AccountRoute<undefined, ModelList> = {
  operation: "listModels",
  method: "get",
  path: "/v1/models",
  summary: "List the models on offer",
  description: "The operator is shown all that have been used or pulled, and the downloads under way.",
  access: "account",
  scopes: ["read", "score"],
  answer: modelListSchema,
  errors: ["worker_unavailable"],
  async inAccount(_, { env, caller, prices }) {
    const rows = await drizzle(env.DB).select().from(models).orderBy(models.name);
    if (caller.account !== OPERATOR) {
      const offered = [...(await prices.current()).offers.values()].flatMap(({ name, model }) =>
        rows.filter((row) => row.name === model).map((row) => ({ ...row, name })),
      );
      return { models: offered, downloads: [] };
    }
    const status = await workerFetch(env, "/status", { signal: AbortSignal.timeout(SILENCE_MS) });
    const { loaded_digests, downloads } = await status.json<WorkerStatus>();
    return { models: rows.map((row) => ({ ...row, loaded: loaded_digests.includes(row.digest) })), downloads };
  },
};
