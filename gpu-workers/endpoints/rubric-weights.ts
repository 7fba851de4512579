import { mean } from "../../shared/arithmetic.ts";

export interface Weighted {
  /** Negative for a fault. */
  weight: number;
  category: string;
  /** POW3R's, which is 1 on a prompt's first visit. */
  factor: number;
}

const clipped = (factor: number): number => Math.min(1.5, Math.max(0.67, factor));

function sumsByCategory(
  criteria: Weighted[],
  term: (criterion: Weighted, index: number) => number,
): Map<string, number> {
  const sums = new Map<string, number>();
  for (const [index, criterion] of criteria.entries()) {
    sums.set(criterion.category, (sums.get(criterion.category) ?? 0) + term(criterion, index));
  }
  return sums;
}

/**
 * The mean over categories of the weight earned over the weight that can be. Faults can take it below 0. A category
 * that has only faults has nothing to earn, so it starts at 1 and loses their share.
 */
export function rubricScore(criteria: Weighted[], met: number[]): number {
  const earned = sumsByCategory(criteria, ({ weight, factor }, index) => weight * factor * (met[index] as number));
  const possible = sumsByCategory(criteria, ({ weight, factor }) => Math.max(0, weight) * factor);
  const total = sumsByCategory(criteria, ({ weight, factor }) => Math.abs(weight) * factor);
  const scores = [...earned].map(([category, sum]) => {
    const most = possible.get(category) as number;
    return most > 0 ? sum / most : 1 + sum / (total.get(category) as number);
  });
  return mean(scores);
}

/** POW3R moves weight, within each category, towards the criteria on which a group's completions differ. */
export function nextFactors(criteria: Weighted[], metRates: number[]): number[] {
  const spreads = metRates.map((rate) => Math.sqrt(rate * (1 - rate) + 1e-4));
  const weights = sumsByCategory(criteria, ({ weight }) => Math.abs(weight));
  const weighted = sumsByCategory(criteria, ({ weight }, index) => Math.abs(weight) * (spreads[index] as number));
  return criteria.map(({ category, factor }, index) => {
    const meanSpread = (weighted.get(category) as number) / (weights.get(category) as number);
    const target = clipped(0.5 + (0.5 * (spreads[index] as number)) / meanSpread);
    return clipped(0.8 * factor + 0.2 * target);
  });
}
