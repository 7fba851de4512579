import type { Bootstrap, Placed, Statistic } from "./bootstrap.ts";

/** Gives, for a sample, each value's rank about the middle one. Equal values share the mean of their ranks. */
function ranker(units: Int32Array, values: number[]): (weights: Int32Array) => Float64Array {
  const order = Int32Array.from(values.keys()).sort((a, b) => (values[a] as number) - (values[b] as number));
  const sortedUnits = order.map((index) => units[index] as number);
  const levelOf = new Int32Array(values.length);
  const ends: number[] = [];
  for (const [place, index] of order.entries()) {
    levelOf[index] = ends.length;
    if (values[index] !== values[order[place + 1] ?? -1]) ends.push(place + 1);
  }
  const [levelRanks, ranks] = [new Float64Array(ends.length), new Float64Array(values.length)];
  return (weights) => {
    let seen = 0;
    for (let level = 0, place = 0; level < ends.length; level++) {
      const before = seen;
      for (const end = ends[level] as number; place < end; place++)
        seen += weights[sortedUnits[place] as number] as number;
      levelRanks[level] = (before + seen) / 2;
    }
    for (let index = 0; index < ranks.length; index++) {
      ranks[index] = (levelRanks[levelOf[index] as number] as number) - seen / 2;
    }
    return ranks;
  };
}

/** Spearman's. */
export function rankCorrelationOf(bootstrap: Bootstrap, points: (Placed & { x: number; y: number })[]): Statistic {
  const units = Int32Array.from(points, ({ unit }) => unit);
  const [xValues, yValues] = [points.map(({ x }) => x), points.map(({ y }) => y)];
  const [rankX, rankY] = [ranker(units, xValues), ranker(units, yValues)];
  return bootstrap.perSample((weights) => {
    const [xs, ys] = [rankX(weights), rankY(weights)];
    let xx = 0;
    let yy = 0;
    let xy = 0;
    for (let index = 0; index < units.length; index++) {
      const weight = weights[units[index] as number] as number;
      const x = xs[index] as number;
      const y = ys[index] as number;
      xx += weight * x * x;
      yy += weight * y * y;
      xy += weight * x * y;
    }
    return xy / Math.sqrt(xx * yy);
  });
}

/** The chance that a right completion outscores a wrong one. A tie counts half, and a pair with no score is lost. */
export function aucOf(bootstrap: Bootstrap, items: (Placed & { score: number | null; label: boolean })[]): Statistic {
  const sorted = items
    .map(({ unit, score, label }) => ({ unit, label, value: score ?? (label ? -Infinity : Infinity) }))
    .sort((a, b) => a.value - b.value || 0);
  const units = Int32Array.from(sorted, ({ unit }) => unit);
  const labels = Uint8Array.from(sorted, ({ label }) => Number(label));
  const endsLevel = Uint8Array.from(sorted, ({ value }, place) => Number(value !== sorted[place + 1]?.value));
  return bootstrap.perSample((weights) => {
    let won = 0;
    let right = 0;
    let wrong = 0;
    let rightBelow = 0;
    let wrongBelow = 0;
    for (let place = 0; place < units.length; place++) {
      const weight = weights[units[place] as number] as number;
      const ofRight = weight * (labels[place] as number);
      right += ofRight;
      wrong += weight - ofRight;
      if (!endsLevel[place]) continue;
      won += ((right - rightBelow) * (wrong + wrongBelow)) / 2;
      rightBelow = right;
      wrongBelow = wrong;
    }
    return won / (right * wrong);
  });
}
