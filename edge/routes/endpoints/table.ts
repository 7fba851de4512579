import type { Route } from "../route.ts";

export const ENDPOINT_ROUTES: Route[] = [];
