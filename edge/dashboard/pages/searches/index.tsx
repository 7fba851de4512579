import type { PageRoute } from "../../router.tsx";
import { SearchesPage } from "./list.tsx";
import { PromptPage } from "./prompts.tsx";
import { SearchPage } from "./search.tsx";

export const searchRoutes: PageRoute[] = [
  { path: "/searches", page: SearchesPage },
  { path: "/searches/:id", page: SearchPage },
  { path: "/searches/:id/prompt", page: PromptPage },
];
