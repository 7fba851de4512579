import { histogramOf } from "../distribution.ts";
import type { Histogram } from "../schemas/metrics-common.ts";

export function histogram(values: number[]): Histogram {
  return histogramOf(Float64Array.from(values).sort());
}

/** The place of the bin that holds a value, among adjoining bins. */
export function binOf(bins: { from: number }[], value: number | null | undefined): number | undefined {
  return value == null ? undefined : bins.findLastIndex(({ from }) => from <= value);
}

/** Values that cut the given ones into equal parts, with the least and the greatest. Each is one of them. */
export function cutsOf(values: number[], parts: number): number[] {
  const sorted = Float64Array.from(values).sort();
  const cuts = Array.from({ length: parts + 1 }, (_, part) => sorted[Math.round((part * (sorted.length - 1)) / parts)]);
  return rising(cuts.filter((cut) => cut !== undefined));
}

export function rising(values: number[]): number[] {
  return [...new Set(values)].sort((a, b) => a - b);
}

export function areProbabilities(scores: number[]): boolean {
  return scores.every((score) => score >= 0 && score <= 1);
}
