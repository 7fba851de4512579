import {
  type Batch,
  type BatchEstimate,
  type BatchList,
  type BatchRequest,
  batchEstimateSchema,
  batchListSchema,
  batchRequestSchema,
  batchSchema,
  type Exported,
  type ExportRequest,
  exportedSchema,
  exportSchema,
  type ResultLine,
  type ResumeRequest,
  resultLineSchema,
  resumeSchema,
} from "../../shared/schemas/batches.ts";
import {
  type Deleted,
  deletedSchema,
  nextPageAfter,
  pageQuerySchema,
  rowRangeSchema,
} from "../../shared/schemas/jobs.ts";
import { validate } from "../../shared/schemas/validate.ts";
import { cancelBatch, deleteBatch, pauseBatch, resumeBatch, retryBatch } from "../batches/controls.ts";
import { createBatch, estimateBatch } from "../batches/create.ts";
import { exportResults, streamResults } from "../batches/results.ts";
import { shownBatch } from "../batches/shown-batch.ts";
import { JSON_LINES } from "../jobs/file-calls.ts";
import { wrongStatus } from "../jobs/refusals.ts";
import type { AccountRoute, Route } from "./route.ts";
import { PLANNING_ERRORS } from "./score.ts";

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
  errors: [
    ...PLANNING_ERRORS,
    "not_found",
    "wrong_status",
    "fingerprint_mismatch",
    "insufficient_credit",
    "spending_cap_reached",
  ],
  inAccount: createBatch,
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
  errors: [...PLANNING_ERRORS, "not_found", "wrong_status", "fingerprint_mismatch"],
  inAccount: estimateBatch,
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
    const page = await batches.page(query);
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
  inAccount: async (_, { batches, jobs, inUrl: { batch_id = "" } }) =>
    shownBatch(await batches.find(batch_id), jobs.warningsOf(batch_id)),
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
    const { batch_id = "", ...query } = context.inUrl;
    return streamResults(
      await context.batches.find(batch_id),
      validate(rowRangeSchema, query),
      context,
      context.signal,
    );
  },
};

const exportRoute: AccountRoute<ExportRequest, Exported> = {
  operation: "exportResults",
  method: "post",
  path: `${PATH}/export`,
  summary: "Write an ended batch's results to S3",
  description: "It answers when the object is whole.",
  access: "account",
  body: exportSchema,
  example: { output: "s3://rollouts/run-7/results.jsonl" },
  answer: exportedSchema,
  errors: ["not_found", "wrong_status", "bucket_refused", "bucket_unavailable", "worker_unavailable"],
  async inAccount({ output }, context) {
    const batch = await context.batches.find(context.inUrl.batch_id ?? "");
    if (batch.ended_at === null) throw wrongStatus("batch", batch.status, "Export it once it has ended.");
    return exportResults(batch, output, context, context.signal);
  },
};

function controlRoute(
  verb: string,
  summary: string,
  description: string,
  act: typeof pauseBatch,
): AccountRoute<undefined, Batch> {
  return {
    ...{ operation: `${verb}Batch`, method: "post", path: `${PATH}/${verb}`, summary, description, access: "account" },
    answer: batchSchema,
    errors: ["not_found", "wrong_status", "storage_failed"],
    inAccount: (_, context) => act(context),
  };
}

const resumeRoute: AccountRoute<ResumeRequest, Batch> = {
  operation: "resumeBatch",
  method: "post",
  path: `${PATH}/resume`,
  summary: "Resume a batch, or change its cap",
  description: "From then on it spends under the key that asks. The body can be left out.",
  access: "account",
  body: resumeSchema,
  isBodyOptional: true,
  example: { max_cost_micros: 5_000_000 },
  answer: batchSchema,
  errors: ["not_found", "wrong_status", "storage_failed"],
  inAccount: resumeBatch,
};

const deleteRoute: AccountRoute<undefined, Deleted> = {
  operation: "deleteBatch",
  method: "delete",
  path: PATH,
  summary: "Delete an ended batch and its results",
  description: "Its charges stay in the ledger.",
  access: "account",
  answer: deletedSchema,
  errors: ["not_found", "wrong_status", "storage_failed"],
  inAccount: (_, context) => deleteBatch(context),
};

export const BATCH_ROUTES: Route[] = [
  ...[createRoute, estimateRoute, listRoute, getRoute, resultsRoute, exportRoute],
  controlRoute("pause", "Pause a batch", "Shards that are under way are dropped, and not charged.", pauseBatch),
  resumeRoute,
  controlRoute(
    "cancel",
    "Cancel a batch",
    "What has finished is kept and charged. The other rows are null.",
    cancelBatch,
  ),
  controlRoute(
    "retry",
    "Score what an ended batch has no score for",
    "Only a scorer that compares completions scores, and charges for, the rest of their groups again.",
    retryBatch,
  ),
  deleteRoute,
];
