import { ACCOUNT_ROUTES } from "./accounts.ts";
import { BATCH_ROUTES } from "./batches.ts";
import { BUCKET_ROUTES } from "./buckets.ts";
import { DATASET_INPUT_ROUTES } from "./dataset-inputs.ts";
import { DATASET_ROUTES } from "./datasets.ts";
import { ENDPOINT_ROUTES } from "./endpoints.ts";
import { estimateRoute } from "./estimate.ts";
import { EVALUATION_ROUTES } from "./evaluations.ts";
import { healthRoute } from "./health.ts";
import { inspectModelRoute } from "./inspect-model.ts";
import { KEY_ROUTES } from "./keys.ts";
import { LEDGER_ROUTES } from "./ledger.ts";
import { listModelsRoute } from "./list-models.ts";
import { metricsRoute } from "./metrics.ts";
import { PRICE_ROUTES } from "./prices.ts";
import { pullModelRoute } from "./pull-model.ts";
import type { Route } from "./route.ts";
import { scoreRoute } from "./score.ts";
import { SCORER_ROUTES } from "./scorers.ts";
import { SEARCH_ROUTES } from "./searches.ts";
import { TOP_UP_ROUTES } from "./top-ups.ts";
import { TRAINER_ROUTES } from "./trainers/table.ts";
import { USAGE_ROUTES } from "./usage.ts";

/** Routing, access checks and the OpenAPI document all come from this list. */
export const ROUTES: Route[] = [
  scoreRoute,
  estimateRoute,
  ...SCORER_ROUTES,
  ...ENDPOINT_ROUTES,
  ...TRAINER_ROUTES,
  ...DATASET_INPUT_ROUTES,
  ...DATASET_ROUTES,
  ...BATCH_ROUTES,
  ...EVALUATION_ROUTES,
  ...SEARCH_ROUTES,
  ...BUCKET_ROUTES,
  listModelsRoute,
  pullModelRoute,
  inspectModelRoute,
  ...PRICE_ROUTES,
  ...ACCOUNT_ROUTES,
  ...KEY_ROUTES,
  ...LEDGER_ROUTES,
  ...TOP_UP_ROUTES,
  ...USAGE_ROUTES,
  metricsRoute,
  healthRoute,
];
