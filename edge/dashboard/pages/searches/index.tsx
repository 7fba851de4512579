import type { PageRoute } from "../../router.tsx";

export const searchRoutes: PageRoute[] = [];
