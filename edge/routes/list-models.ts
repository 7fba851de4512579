import { isNotNull } from "drizzle-orm";
import { drizzle } from "drizzle-orm/d1";
import { type ModelList, modelListSchema } from "../../shared/schemas/models.ts";
import type { WorkerStatus } from "../../shared/worker-protocol.ts";
import { models } from "../db/tables.ts";
import { OPERATOR } from "../env.ts";
import { workerFetch } from "../workers/worker-fetch.ts";
import type { EdgeRoute } from "./route.ts";

export const listModelsRoute: EdgeRoute<ModelList> = {
  operation: "listModels",
  method: "get",
  path: "/v1/models",
  summary: "List the models that have been used or pulled",
  description: "Folders and downloads are shown to the operator only.",
  access: "account",
  answer: modelListSchema,
  errors: ["worker_unavailable"],
  async atEdge(env, account) {
    const isOperator = account === OPERATOR;
    const visible = isOperator ? undefined : isNotNull(models.revision);
    const [rows, status] = await Promise.all([
      drizzle(env.DB).select().from(models).where(visible).orderBy(models.name),
      workerFetch(env, "/status").then((response) => response.json<WorkerStatus>()),
    ]);
    return {
      models: rows.map((row) => ({ ...row, loaded: status.loaded_digests.includes(row.digest) })),
      downloads: isOperator ? status.downloads : [],
    };
  },
};
