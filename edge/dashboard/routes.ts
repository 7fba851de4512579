import { evaluationRoutes } from "./pages/evaluations/index.tsx";
import { searchRoutes } from "./pages/searches/index.tsx";
import type { PageRoute } from "./router.tsx";

export const ROUTES: PageRoute[] = [...evaluationRoutes, ...searchRoutes];
