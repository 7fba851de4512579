import type { Histogram } from "./schemas/metrics-common.ts";

const BINS = 10;

export function quantile(sorted: Float64Array, share: number): number {
  const place = share * (sorted.length - 1);
  const [below = 0, above = below] = sorted.subarray(Math.floor(place));
  return below + (above - below) * (place % 1);
}

/** Scores that are all equal have one bin. */
export function histogramOf(sorted: Float64Array): Histogram {
  const [min, max] = [sorted[0], sorted.at(-1)];
  if (min === undefined || max === undefined) return [];
  const count = min === max ? 1 : BINS;
  const edge = (index: number): number => (index === count ? max : min + ((max - min) * index) / count);
  let next = 0;
  return Array.from({ length: count }, (_, index) => {
    const [start, to] = [next, edge(index + 1)];
    while (next < sorted.length && (index === count - 1 || (sorted[next] as number) < to)) next++;
    return { from: edge(index), to, count: next - start };
  });
}
