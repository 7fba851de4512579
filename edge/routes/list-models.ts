import { drizzle } from "drizzle-orm/d1";
import { type ModelList, modelListSchema } from "../../shared/schemas/models.ts";
import { models } from "../db/tables.ts";
import { OPERATOR } from "../env.ts";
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
  async inAccount(_, { env, caller, prices, workers }) {
    const rows = await drizzle(env.DB).select().from(models).orderBy(models.name);
    if (caller.account !== OPERATOR) {
      const offered = [...(await prices.current()).offers.values()].flatMap(({ name, model }) =>
        rows.filter((row) => row.name === model).map((row) => ({ ...row, name })),
      );
      return { models: offered, downloads: [] };
    }
    const statuses = await workers.statuses();
    const loaded = new Set(statuses.flatMap(({ loaded_digests }) => loaded_digests));
    const downloads = statuses.flatMap((status) => status.downloads);
    return { models: rows.map((row) => ({ ...row, loaded: loaded.has(row.digest) })), downloads };
  },
};
