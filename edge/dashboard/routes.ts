import { BatchPage } from "./pages/batches/batch.tsx";
import { BatchesPage } from "./pages/batches/list.tsx";
import { NewBatchPage } from "./pages/batches/new.tsx";
import { KeysPage } from "./pages/billing/keys.tsx";
import { PricesPage } from "./pages/billing/prices.tsx";
import { UsagePage } from "./pages/billing/usage.tsx";
import { DatasetPage } from "./pages/datasets/dataset.tsx";
import { DatasetsPage } from "./pages/datasets/list.tsx";
import { evaluationRoutes } from "./pages/evaluations/index.tsx";
import { AccountPage } from "./pages/operator/account.tsx";
import { AccountsPage } from "./pages/operator/accounts.tsx";
import { ModelsPage } from "./pages/operator/models.tsx";
import { PlaygroundPage } from "./pages/playground/index.tsx";
import { searchRoutes } from "./pages/searches/index.tsx";
import type { PageRoute } from "./router.tsx";

export const ROUTES: PageRoute[] = [
  { path: "", page: PlaygroundPage },
  { path: "/playground", page: PlaygroundPage },
  { path: "/datasets", page: DatasetsPage },
  { path: "/datasets/:id", page: DatasetPage },
  { path: "/batches", page: BatchesPage },
  { path: "/batches/new", page: NewBatchPage },
  { path: "/batches/:id", page: BatchPage },
  ...evaluationRoutes,
  ...searchRoutes,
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
