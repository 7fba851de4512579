import { ENDPOINT_ROUTES } from "./endpoints/table.ts";
import { healthRoute } from "./health.ts";
import { inspectModelRoute } from "./inspect-model.ts";
import { listModelsRoute } from "./list-models.ts";
import { pullModelRoute } from "./pull-model.ts";
import type { Route } from "./route.ts";
import { scoreRoute } from "./score.ts";
import { SCORER_ROUTES } from "./scorers.ts";
import { TRAINER_ROUTES } from "./trainers/table.ts";

/** Routing, access checks and the OpenAPI document all come from this list. */
export const ROUTES: Route[] = [
  scoreRoute,
  ...SCORER_ROUTES,
  ...ENDPOINT_ROUTES,
  ...TRAINER_ROUTES,
  listModelsRoute,
  pullModelRoute,
  inspectModelRoute,
  healthRoute,
];
