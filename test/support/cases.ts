import type { Case, Item } from "../../shared/metrics/cases.ts";
import { evaluate } from "../../shared/metrics/evaluate.ts";
import type { MetricsOf, OptionsOf, TaskName } from "../../shared/schemas/metrics.ts";

/** Each list of items is a row. */
export function casesOf(rows: Partial<Item>[][], fieldsOf: (row: number) => Partial<Case> = () => ({})): Case[] {
  return rows.map((items, row) => ({
    ...{ row, id: null, subset: null, ...fieldsOf(row) },
    items: items.map((item, index) => ({ row, index, score: null, label: null, length: 0, ...item })),
  }));
}

export function measured<Name extends TaskName>(type: Name, cases: Case[], options: Partial<OptionsOf<Name>> = {}) {
  const [{ metrics, warnings }] = evaluate({ type, ...options } as OptionsOf<Name>, [cases]);
  return { ...(metrics as MetricsOf<Name>), warnings };
}

export const pair = (chosen: number | null, rejected: number | null): Partial<Item>[] => [
  { score: chosen, label: true },
  { score: rejected, label: false },
];

export const times = <Value>(count: number, make: (index: number) => Value): Value[] =>
  Array.from({ length: count }, (_, index) => make(index));
