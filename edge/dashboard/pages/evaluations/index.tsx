import type { PageRoute } from "../../router.tsx";
import { EvaluationPage } from "./evaluation.tsx";
import { EvaluationsPage } from "./list.tsx";
import { NewEvaluationPage } from "./new.tsx";
import { RowsPage } from "./rows.tsx";

export const evaluationRoutes: PageRoute[] = [
  { path: "/evaluations", page: EvaluationsPage },
  { path: "/evaluations/new", page: NewEvaluationPage },
  { path: "/evaluations/:id", page: EvaluationPage },
  { path: "/evaluations/:id/rows", page: RowsPage },
];
