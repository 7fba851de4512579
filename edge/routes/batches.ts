import {
  type Batch,
  type BatchEstimate,
  type BatchList,
  type BatchRequest,
  batchEstimateSchema,
  batchListSchema,
  batchRequestSchema,
  batchSchema,
  type ResultLine,
  resultLineSchema,
} from "../../shared/schemas/batches.ts";
import { nextPageAfter, pageQuerySchema, rowRangeSchema } from "../../shared/schemas/jobs.ts";
import { validate } from "../../shared/schemas/validate.ts";
import { createBatch, estimateBatch } from "../batches/create.ts";
import { streamResults } from "../batches/results.ts";
import { shownBatch } from "../batches/shown-batch.ts";
import { JSON_LINES } from "../http/json-lines.ts";
import { controlRoutes } from "./batch-controls.ts";
import type { AccountRoute, Route } from "./route.ts";
import { PLANNING_ERRORS } from "./score.ts";

export const PINNING_ERRORS: Route["errors"] = [
  ...PLANNING_ERRORS,
  "not_found",
  "wrong_status",
  "fingerprint_mismatch",
];
export const CREATING_ERRORS: Route["errors"] = [...PINNING_ERRORS, "insufficient_credit", "spending_cap_reached"];

const PATH = "/v1/batches/{batch_id}";

const createRoute: AccountRoute<BatchRequest, Batch> = {
  operation: "createBatch",
  method: "post",
  path: "/v1/batches",
  summary: "Score a dataset",
  description: "The scorer's version, its models' revisions and the dataset's rows are fixed as they are now.",
  access: "account",
  body: batchRequestSchema,
  example: { dataset: "ds_...", scorer: "math", advantage: "grpo" },
  answer: batchSchema,
  errors: CREATING_ERRORS,
  inAccount: async (request, context) => shownBatch(await createBatch(request, context)),
};

const estimateRoute: AccountRoute<BatchRequest, BatchEstimate> = {
  operation: "estimateBatch",
  method: "post",
  path: "/v1/batches/estimate",
  summary: "Quote a batch, and show its groups",
  description: "It is free. It reads the whole dataset, and tokenizes a sample.",
  access: "account",
  isScoring: true,
  body: batchRequestSchema,
  example: createRoute.example,
  answer: batchEstimateSchema,
  errors: PINNING_ERRORS,
  inAccount: (request, context) => estimateBatch(request, context),
};

const listRoute: AccountRoute<undefined, BatchList> = {
  operation: "listBatches",
  method: "get",
  path: "/v1/batches",
  summary: "List the batches",
  description: "An account sees only its own.",
  access: "account",
  query: pageQuerySchema,
  answer: batchListSchema,
  errors: ["invalid_request"],
  async inAccount(_, { batches, inUrl }) {
    const query = validate(pageQuerySchema, inUrl);
    const page = await batches.page("batch", query);
    return { batches: page.map((record) => shownBatch(record)), next: nextPageAfter(page, query) };
  },
};

const getRoute: AccountRoute<undefined, Batch> = {
  operation: "getBatch",
  method: "get",
  path: PATH,
  summary: "Show a batch",
  description: "With its progress, and at its end a summary.",
  access: "account",
  answer: batchSchema,
  errors: ["not_found"],
  async inAccount(_, { batches, jobs, inUrl }) {
    const record = await batches.find("batch", inUrl);
    return shownBatch(record, jobs.warningsOf(record.id));
  },
};

const resultsRoute: AccountRoute<undefined, ResultLine> = {
  operation: "readResults",
  method: "get",
  path: `${PATH}/results`,
  summary: "Stream a batch's results",
  description:
    "JSON Lines, a line for each row, in input order. Until the batch ends, it stops at the first unfinished row.",
  access: "account",
  query: rowRangeSchema,
  answer: resultLineSchema,
  mediaType: JSON_LINES,
  errors: ["invalid_request", "not_found", "worker_unavailable"],
  async inAccount(_, context) {
    const { batch_id, ...query } = context.inUrl;
    return streamResults(
      await context.batches.find("batch", context.inUrl),
      validate(rowRangeSchema, query),
      context,
      context.signal,
    );
  },
};

export const BATCH_ROUTES: Route[] = [
  ...[createRoute, estimateRoute, listRoute, getRoute, resultsRoute],
  ...controlRoutes("batch", batchSchema, (record) => shownBatch(record)),
];
