import type { PageRoute } from "../../router.tsx";

export const evaluationRoutes: PageRoute[] = [];
