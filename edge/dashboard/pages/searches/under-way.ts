import type { Search } from "../../../../shared/schemas/searches.ts";

/** The opposite of `hasSearchEnded`, whose module would bring every schema into the browser. */
export function isUnderWay({ status }: Pick<Search, "status">): boolean {
  return status === "running" || status === "needs_candidates" || status === "needs_verdicts";
}
