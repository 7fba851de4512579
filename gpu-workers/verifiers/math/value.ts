import type { Samples } from "./expression.ts";
import type { Quantity } from "./quantity.ts";

/** What an answer means. */
export type Value = Quantity | Words | Choice | Collection | Tuple | Matrix | Ranges | Relation;

/** What is not understood, and so equals only the same text. */
export interface Words {
  kind: "words";
  text: string;
}

/** `(C)`, or `(C) 12`. */
export interface Choice {
  kind: "choice";
  letter: string;
  value?: Value | undefined;
}

/** A set, or a list without brackets. */
export interface Collection {
  kind: "collection";
  items: Value[];
  isSet: boolean;
}

/** With two items, it may be an interval as well. A proportion has the brackets `::`. */
export interface Tuple {
  kind: "tuple";
  items: Value[];
  brackets: string;
}

export interface Matrix {
  kind: "matrix";
  rows: Value[][];
}

/** A union of intervals. */
export interface Ranges {
  kind: "ranges";
  intervals: Tuple[];
  variable?: string | undefined;
}

/** An equation, or an inequality that is no interval. */
export interface Relation {
  kind: "relation";
  /** Its comparisons, each as a difference that stands in that relation to zero. */
  comparisons: { sign: string; difference: Samples }[];
  /** Of `x = 5` or `a + b = 5`. A name such as `x`, `AB` or `f(x)` is simple. */
  named?: { name: string; isSimple: boolean; value: Value } | undefined;
}

export const INFINITY: Words = { kind: "words", text: "∞" };
export const MINUS_INFINITY: Words = { kind: "words", text: "-∞" };

export const interval = (low: Value, high: Value, brackets: string): Tuple => ({
  kind: "tuple",
  items: [low, high],
  brackets,
});

/** The intervals that a value can be read as. */
export function intervalsOf(value: Value): Tuple[] | undefined {
  if (value.kind === "ranges") return value.intervals;
  if (value.kind === "tuple") return value.items.length === 2 && value.brackets !== "::" ? [value] : undefined;
  if (value.kind !== "collection") return undefined;
  if (value.isSet) return value.items.map((point) => interval(point, point, "[]"));
  const parts = value.items.map(intervalsOf);
  return parts.every((part) => part !== undefined) ? parts.flat() : undefined;
}
