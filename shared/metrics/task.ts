import { RequestError } from "../errors.ts";
import { groupedBy } from "../grouped-by.ts";
import { formatCount } from "../limits.ts";
import type { MetricsOf, OptionsOf, Outcome, TaskName } from "../schemas/metrics.ts";
import type { Bootstrap, Placed } from "./bootstrap.ts";
import type { Case, Item, Mark } from "./cases.ts";

/** More would be a column of ids, and each costs a bootstrap's worth of memory. */
const MAX_SUBSETS = 100;

export type PlacedCase = Case & Placed;
export type PlacedItem = Item & Placed & Pick<Case, "subset">;

export interface Context {
  bootstrap: Bootstrap;
  /** The share of rows that were scored. */
  coverage: number;
  warn(message: string): void;
}

export interface TaskDefinition<Name extends TaskName> {
  /** Makes the figures, and calls `bootstrap.resample()` once when they all exist. */
  measure(
    cases: PlacedCase[],
    options: OptionsOf<Name>,
    context: Context,
  ): Omit<MetricsOf<Name>, "task" | "counts" | "coverage">;
  /** Which of a case's items lack what the task reads, and so are in none of its figures. */
  unlabelled(each: Case): Item[];
  /** One for each item. */
  marks(each: Case, metrics: MetricsOf<Name>): Mark[];
  /** Where the task needs more than a score. */
  isScored?(item: Item): boolean;
  /** What is resampled as one, where that is not the prompt. */
  unitKey?(each: Case): string | undefined;
}

export function itemsOf(cases: PlacedCase[]): PlacedItem[] {
  return cases.flatMap(({ unit, subset, items }) => items.map((item) => ({ unit, subset, ...item })));
}

export function isLabelled<Each extends Item>(item: Each): item is Each & { label: boolean } {
  return item.label !== null;
}

export function isScored<Each extends Item>(item: Each): item is Each & { score: number } {
  return item.score !== null;
}

export function withoutLabel({ items }: Case): Item[] {
  return items.filter((item) => !isLabelled(item));
}

export function noLabels(task: TaskName): RequestError {
  const remedy = 'Name their column with the option "labels", or a scorer that gives them with "checker".';
  return new RequestError("invalid_request", `The task ${task} needs labels, and no completion has one. ${remedy}`);
}

/** In the order of their first rows, each with its name, its rows and what `measure` makes of its members. */
export function bySubset<Entry extends { subset: string | null; row: number; items?: Item[] }, Figures>(
  entries: Entry[],
  { warn }: Context,
  measure: (members: Entry[]) => Figures,
): (Figures & { name: string; rows: number })[] {
  const named = [...groupedBy(entries, ({ subset }) => subset)].flatMap(([name, members]) =>
    name === null ? [] : [{ name, members }],
  );
  if (named.length > MAX_SUBSETS) {
    warn(
      `There are ${formatCount(named.length)} subsets, and only the ${MAX_SUBSETS} largest have figures of their own.`,
    );
  }
  const largest = new Set(named.toSorted((a, b) => b.members.length - a.members.length).slice(0, MAX_SUBSETS));
  return named
    .filter((subset) => largest.has(subset))
    .map(({ name, members }) => {
      const rows = new Set(members.flatMap(({ row, items }) => items?.map((item) => item.row) ?? row));
      return { name, rows: rows.size, ...measure(members) };
    });
}

export function countOutcomes<Name extends Outcome>(names: Name[], outcomes: Outcome[]): Record<Name, number> {
  const counts = names.map((name) => [name, outcomes.filter((outcome) => outcome === name).length]);
  return Object.fromEntries(counts);
}

/** Adds `unscored` where it applies. */
export function markOf(item: Item, outcome: Outcome | undefined, bin?: number): Mark {
  const outcomes = new Set<Outcome>(outcome ? [outcome] : []);
  if (item.score === null) outcomes.add("unscored");
  return { outcomes: [...outcomes], bin };
}

/** Whether the scorer says of each scored completion if it passed. */
export function hasVerdicts(scored: Item[]): boolean {
  return scored.length > 0 && scored.every(({ passed }) => passed !== undefined);
}

/** With no threshold, by the scorer's verdict. */
export function passes({ score, passed }: Item, threshold: number | null): boolean {
  return score !== null && (threshold === null ? passed === true : score >= threshold);
}
