import type { Route } from "../route.ts";

export const TRAINER_ROUTES: Route[] = [];
