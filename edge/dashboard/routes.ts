import { BatchPage } from "./pages/batches/batch.tsx";
import { BatchesPage } from "./pages/batches/list.tsx";
import { NewBatchPage } from "./pages/batches/new.tsx";
import { KeysPage } from "./pages/billing/keys.tsx";
import { PricesPage } from "./pages/billing/prices.tsx";
import { UsagePage } from "./pages/billing/usage.tsx";
import { DatasetPage } from "./pages/datasets/dataset.tsx";
import { DatasetsPage } from "./pages/datasets/list.tsx";
import { EvaluationPage } from "./pages/evaluations/evaluation.tsx";
import { EvaluationsPage } from "./pages/evaluations/list.tsx";
import { NewEvaluationPage } from "./pages/evaluations/new.tsx";
import { RowsPage } from "./pages/evaluations/rows.tsx";
import { AccountPage } from "./pages/operator/account.tsx";
import { AccountsPage } from "./pages/operator/accounts.tsx";
import { ModelsPage } from "./pages/operator/models.tsx";
import { PlaygroundPage } from "./pages/playground/playground.tsx";
import { SearchesPage } from "./pages/searches/list.tsx";
import { PromptPage } from "./pages/searches/prompts.tsx";
import { SearchPage } from "./pages/searches/search.tsx";
import type { PageRoute } from "./router.tsx";

export const ROUTES: PageRoute[] = [
  { path: "", page: PlaygroundPage },
  { path: "/playground", page: PlaygroundPage },
  { path: "/datasets", page: DatasetsPage },
  { path: "/datasets/:id", page: DatasetPage },
  { path: "/batches", page: BatchesPage },
  { path: "/batches/new", page: NewBatchPage },
  { path: "/batches/:id", page: BatchPage },
  { path: "/evaluations", page: EvaluationsPage },
  { path: "/evaluations/new", page: NewEvaluationPage },
  { path: "/evaluations/:id", page: EvaluationPage },
  { path: "/evaluations/:id/rows", page: RowsPage },
  { path: "/searches", page: SearchesPage },
  { path: "/searches/:id", page: SearchPage },
  { path: "/searches/:id/prompt", page: PromptPage },
  { path: "/usage", page: UsagePage },
  { path: "/keys", page: KeysPage },
  { path: "/prices", page: PricesPage },
];

/** It is the API that keeps others out. This only spares them pages that would all be refused. */
export const OPERATOR_ROUTES: PageRoute[] = [
  { path: "/accounts", page: AccountsPage },
  { path: "/accounts/:id", page: AccountPage },
  { path: "/models", page: ModelsPage },
];
