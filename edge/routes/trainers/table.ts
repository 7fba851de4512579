import type { Route } from "../route.ts";
import { classifyRoute } from "./classify.ts";
import { openRlhfRoute } from "./openrlhf.ts";
import { poolingRoute } from "./pooling.ts";
import { slimeRoute } from "./slime.ts";

export const TRAINER_ROUTES: Route[] = [openRlhfRoute, slimeRoute, classifyRoute, poolingRoute];
