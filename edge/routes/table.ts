import { healthRoute } from "./health.ts";
import { inspectModelRoute } from "./inspect-model.ts";
import { listModelsRoute } from "./list-models.ts";
import { pullModelRoute } from "./pull-model.ts";
import type { Route } from "./route.ts";
import { scoreRoute } from "./score.ts";

/** Routing, access checks and the OpenAPI document all come from this list. */
export const ROUTES: Route[] = [scoreRoute, listModelsRoute, pullModelRoute, inspectModelRoute, healthRoute];
