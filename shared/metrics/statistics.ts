import { sum } from "../arithmetic.ts";
import type { Bootstrap, Placed, Statistic } from "./bootstrap.ts";

type Term<Entry> = (entry: Entry) => number | boolean;

/** Many means are over the same entries, and so can share their count. */
const knownCounts = new WeakMap<Placed[], Statistic>();

/** The sum of a term over a sample. It keeps one number a prompt, and none where that is 0. */
export function totalOf<Entry extends Placed>(bootstrap: Bootstrap, entries: Entry[], term: Term<Entry>): Statistic {
  const [units, values]: [number[], number[]] = [[], []];
  for (const entry of entries) {
    const value = Number(term(entry));
    if (value === 0) continue;
    if (units.at(-1) === entry.unit) values.push(value + (values.pop() as number));
    else {
      units.push(entry.unit);
      values.push(value);
    }
  }
  return weighed(bootstrap, Int32Array.from(units), Float64Array.from(values));
}

function weighed(bootstrap: Bootstrap, units: Int32Array, values: Float64Array): Statistic {
  return bootstrap.perSample((weights) => {
    let total = 0;
    for (let index = 0; index < units.length; index++) {
      total += (weights[units[index] as number] as number) * (values[index] as number);
    }
    return total;
  });
}

export function countOf(bootstrap: Bootstrap, entries: Placed[]): Statistic {
  const count = knownCounts.get(entries) ?? totalOf(bootstrap, entries, () => 1);
  knownCounts.set(entries, count);
  return count;
}

export function meanOf<Entry extends Placed>(bootstrap: Bootstrap, entries: Entry[], term: Term<Entry>): Statistic {
  return ratioOf(totalOf(bootstrap, entries, term), countOf(bootstrap, entries));
}

export function ratioOf(above: Statistic, below: Statistic): Statistic {
  return () => above() / below();
}

export interface Tail {
  /** How many values are at or above the threshold at that place. */
  from(place: number): number;
  count(): number;
}

/** Counts at every one of some rising thresholds in one pass. */
export function tailOf(bootstrap: Bootstrap, entries: (Placed & { value: number })[], thresholds: number[]): Tail {
  const units = Int32Array.from(entries, ({ unit }) => unit);
  const reached = Int32Array.from(entries, ({ value }) => countUpTo(thresholds, value));
  const counts = bootstrap.perSample((weights) => {
    const bins = new Float64Array(thresholds.length + 1);
    for (let index = 0; index < units.length; index++) {
      const bin = reached[index] as number;
      bins[bin] = (bins[bin] as number) + (weights[units[index] as number] as number);
    }
    for (let bin = thresholds.length; bin > 0; bin--) bins[bin - 1] = (bins[bin - 1] as number) + (bins[bin] as number);
    return bins;
  });
  return { from: (place) => counts()[place + 1] as number, count: () => counts()[0] as number };
}

/** How many of the sorted numbers are at most `value`. */
export function countUpTo(sorted: ArrayLike<number>, value: number): number {
  let [low, high] = [0, sorted.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if ((sorted[middle] as number) <= value) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** Pearson's. */
export function correlationOf(bootstrap: Bootstrap, points: (Placed & { x: number; y: number })[]): Statistic {
  // Measuring from one of the points keeps precision, and gives a constant no variance at all.
  const { x: left = 0, y: bottom = 0 } = points[0] ?? {};
  const moment = (xPower: number, yPower: number): Statistic =>
    meanOf(bootstrap, points, ({ x, y }) => (x - left) ** xPower * (y - bottom) ** yPower);
  const [x, y, xx, yy, xy] = [moment(1, 0), moment(0, 1), moment(2, 0), moment(0, 2), moment(1, 1)];
  return () => (xy() - x() * y()) / Math.sqrt((xx() - x() ** 2) * (yy() - y() ** 2));
}

/** The mean of the statistics that the whole data defines, each with its weight. */
export function averageOf(parts: { statistic: Statistic; weight?: number }[]): Statistic {
  const defined = parts.filter(({ statistic }) => Number.isFinite(statistic()));
  const total = sum(defined.map(({ weight = 1 }) => weight));
  return () => sum(defined.map(({ statistic, weight = 1 }) => weight * statistic())) / total;
}

/** The greatest of the statistics that a sample defines. */
export function greatestOf(statistics: Statistic[]): Statistic {
  return () => Math.max(...statistics.map((statistic) => statistic()).filter(Number.isFinite));
}
