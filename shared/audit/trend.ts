import { sum } from "../arithmetic.ts";

/** A mean of `weight` values. */
export interface Reading {
  x: number;
  y: number;
  weight: number;
}

/** The weighted least-squares line. */
function lineThrough(all: Reading[]): { slope: number; at(x: number): number } {
  const readings = all.filter(({ weight }) => weight > 0);
  const total = (term: (reading: Reading) => number): number => sum(readings.map((each) => each.weight * term(each)));
  const [meanX, meanY] = [total(({ x }) => x) / total(() => 1), total(({ y }) => y) / total(() => 1)];
  const covariance = total(({ x, y }) => (x - meanX) * (y - meanY));
  const slope = readings.length > 1 ? covariance / total(({ x }) => (x - meanX) ** 2) : Number.NaN;
  return { slope, at: (x) => meanY + slope * (x - meanX) };
}

/** How much the fitted line rises from the first reading to the last. */
export function riseOver(readings: Reading[]): number {
  return lineThrough(readings).slope * ((readings.at(-1)?.x ?? 0) - (readings[0]?.x ?? 0));
}

/** The place at which a line with one bend fits best. Where it can, it leaves three readings from there on. */
export function bendOf(readings: Reading[]): number {
  const residualsOf = (some: Reading[]): number[] => {
    const line = lineThrough(some);
    return some.map(({ x, y }) => y - line.at(x));
  };
  const dot = (a: number[], b: number[]): number =>
    sum(readings.map(({ weight }, place) => weight * (a[place] as number) * (b[place] as number)));
  const unexplained = residualsOf(readings);
  let best = { place: 0, explained: 0 };
  for (const [place, bend] of readings.entries()) {
    if (place === 0 || place > Math.max(readings.length - 3, Math.min(1, readings.length - 2))) continue;
    const hinge = residualsOf(readings.map((each) => ({ ...each, y: Math.max(0, each.x - bend.x) })));
    const explained = dot(unexplained, hinge) ** 2 / dot(hinge, hinge);
    if (explained > best.explained + 1e-12) best = { place, explained };
  }
  return best.place;
}
