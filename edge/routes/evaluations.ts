import { taskOptionsOf } from "../../shared/evaluations/tasks.ts";
import {
  type BatchEstimate,
  batchEstimateSchema,
  type ResultLine,
  resultLineSchema,
} from "../../shared/schemas/batches.ts";
import {
  type Evaluation,
  type EvaluationList,
  type EvaluationRequest,
  type EvaluationRows,
  evaluationListSchema,
  evaluationRequestSchema,
  evaluationRowsQuerySchema,
  evaluationRowsSchema,
  evaluationSchema,
  type SaveCalibrationRequest,
  saveCalibrationSchema,
  scorerNumberSchema,
} from "../../shared/schemas/evaluations.ts";
import { nextPageAfter, pageQuerySchema, rowRangeSchema } from "../../shared/schemas/jobs.ts";
import { type SavedScorer, savedScorerSchema } from "../../shared/schemas/saved-scorers.ts";
import { validate } from "../../shared/schemas/validate.ts";
import { createBatch, estimateBatch } from "../batches/create.ts";
import type { Evaluating } from "../batches/pinning.ts";
import { streamResults } from "../batches/results.ts";
import { calibrated, findWithScorer, rowsBehind } from "../evaluations/findings.ts";
import { listedEvaluation, shownEvaluation } from "../evaluations/shown-evaluation.ts";
import { JSON_LINES } from "../http/json-lines.ts";
import { controlRoutes } from "./batch-controls.ts";
import { CREATING_ERRORS, PINNING_ERRORS } from "./batches.ts";
import type { AccountRoute, Route } from "./route.ts";
import { saveScorerRoute } from "./scorers.ts";

const PATH = "/v1/evaluations/{evaluation_id}";

function evaluating({ task, compare, completion_metadata }: EvaluationRequest): Evaluating {
  return { task: taskOptionsOf(task), compare: compare ?? [], completion_metadata: completion_metadata ?? {} };
}

const createRoute: AccountRoute<EvaluationRequest, Evaluation> = {
  operation: "createEvaluation",
  method: "post",
  path: "/v1/evaluations",
  summary: "Evaluate or audit a scorer on a dataset",
  description: "An evaluation is a batch with metrics. Nothing is charged if the dataset lacks what the task reads.",
  access: "account",
  body: evaluationRequestSchema,
  example: { dataset: "ds_...", scorer: "Skywork/Skywork-Reward-V2-Qwen3-0.6B", task: "preference" },
  answer: evaluationSchema,
  errors: CREATING_ERRORS,
  inAccount: async (request, context) =>
    shownEvaluation(await createBatch(request, context, evaluating(request)), context),
};

const estimateRoute: AccountRoute<EvaluationRequest, BatchEstimate> = {
  operation: "estimateEvaluation",
  method: "post",
  path: "/v1/evaluations/estimate",
  summary: "Quote an evaluation, and check its dataset",
  description: "It is free. `completions` and the costs cover every scorer and every probe.",
  access: "account",
  isScoring: true,
  body: evaluationRequestSchema,
  example: createRoute.example,
  answer: batchEstimateSchema,
  errors: PINNING_ERRORS,
  inAccount: (request, context) => estimateBatch(request, context, evaluating(request)),
};

const listRoute: AccountRoute<undefined, EvaluationList> = {
  operation: "listEvaluations",
  method: "get",
  path: "/v1/evaluations",
  summary: "List the evaluations",
  description: "Each with its main figure.",
  access: "account",
  query: pageQuerySchema,
  answer: evaluationListSchema,
  errors: ["invalid_request"],
  async inAccount(_, { batches, inUrl }) {
    const query = validate(pageQuerySchema, inUrl);
    const page = await batches.page("evaluation", query);
    return { evaluations: page.map((record) => listedEvaluation(record)), next: nextPageAfter(page, query) };
  },
};

const getRoute: AccountRoute<undefined, Evaluation> = {
  operation: "getEvaluation",
  method: "get",
  path: PATH,
  summary: "Show an evaluation",
  description: "With its progress, and once it has completed its metrics.",
  access: "account",
  answer: evaluationSchema,
  errors: ["not_found"],
  inAccount: async (_, context) => shownEvaluation(await context.batches.find("evaluation", context.inUrl), context),
};

const resultsQuerySchema = rowRangeSchema.extend({ scorer: scorerNumberSchema });

const resultsRoute: AccountRoute<undefined, ResultLine> = {
  operation: "readEvaluationResults",
  method: "get",
  path: `${PATH}/results`,
  summary: "Stream one scorer's results",
  description: "As a batch's. In an audit, a row's own results are followed by those of each probe.",
  access: "account",
  query: resultsQuerySchema,
  answer: resultLineSchema,
  mediaType: JSON_LINES,
  errors: ["invalid_request", "not_found", "worker_unavailable"],
  async inAccount(_, context) {
    const { evaluation_id, ...given } = context.inUrl;
    const query = validate(resultsQuerySchema, given);
    return streamResults(await findWithScorer(query.scorer ?? 0, context), query, context, context.signal);
  },
};

const rowsRoute: AccountRoute<undefined, EvaluationRows> = {
  operation: "listEvaluationRows",
  method: "get",
  path: `${PATH}/rows`,
  summary: "List the rows behind a figure",
  description: "With their text, their labels and every scorer's results. The filters apply to one scorer.",
  access: "account",
  query: evaluationRowsQuerySchema,
  answer: evaluationRowsSchema,
  errors: ["invalid_request", "not_found", "wrong_status", "worker_unavailable"],
  inAccount(_, context) {
    const { evaluation_id, ...query } = context.inUrl;
    return rowsBehind(validate(evaluationRowsQuerySchema, query), context);
  },
};

const calibrationRoute: AccountRoute<SaveCalibrationRequest, SavedScorer> = {
  operation: "saveCalibration",
  method: "post",
  path: `${PATH}/calibration`,
  summary: "Save the fitted calibration as a scorer",
  description: "For the task `labels`. The saved recipe's score is the chance that a completion is right.",
  access: "account",
  body: saveCalibrationSchema,
  example: { name: "calibrated" },
  answer: savedScorerSchema,
  errors: [...saveScorerRoute.errors, "not_found", "wrong_status"],
  inAccount: async ({ name, scorer }, context) =>
    saveScorerRoute.inAccount({ name, scorer: await calibrated(scorer ?? 0, context) }, context),
};

export const EVALUATION_ROUTES: Route[] = [
  ...[createRoute, estimateRoute, listRoute, getRoute, resultsRoute, rowsRoute, calibrationRoute],
  ...controlRoutes("evaluation", evaluationSchema, shownEvaluation),
];
