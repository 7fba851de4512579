import { sum } from "../arithmetic.ts";
import type { Bootstrap, Placed, Statistic } from "../metrics/bootstrap.ts";
import { rankCorrelationOf } from "../metrics/ranks.ts";
import { correlationOf, countOf, meanOf, ratioOf, totalOf } from "../metrics/statistics.ts";
import { isScored, type PlacedCase } from "../metrics/task.ts";
import type { MetricsOf } from "../schemas/metrics.ts";
import { originalsOf } from "./changes.ts";

const SHOWN_POINTS = 200;

/** A length and a score. */
type Point = Placed & { row: number; x: number; y: number };

type OfLength = Pick<MetricsOf<"audit">, "length_correlation" | "length_correlation_in_groups" | "lengths">;

/** What the unaltered scores show. */
export function measureOriginals(cases: PlacedCase[], bootstrap: Bootstrap): { spread: Statistic; ofLength: OfLength } {
  const groups = cases.map((each) =>
    originalsOf(each)
      .filter(isScored)
      .map(({ row, length, score }) => ({ unit: each.unit, row, x: length, y: score })),
  );
  const points = groups.flat();
  const centredGroups = groups.filter((group) => group.length > 1).map(centred);
  const shown = Math.min(points.length, SHOWN_POINTS);
  return {
    spread: spreadOf(bootstrap, centredGroups, points),
    ofLength: {
      length_correlation: bootstrap.optional(rankCorrelationOf(bootstrap, points)),
      length_correlation_in_groups: bootstrap.optional(correlationOf(bootstrap, centredGroups.flat())),
      lengths: Array.from({ length: shown }, (_, place) => {
        const { row, x, y } = points[Math.floor((place * points.length) / shown)] as Point;
        return { row, characters: x, score: y };
      }),
    },
  };
}

/** Less their means. Measuring from the first point makes equal scores exactly 0. */
function centred(points: Point[]): Point[] {
  const { x: left = 0, y: bottom = 0 } = points[0] ?? {};
  const meanX = sum(points.map(({ x }) => x - left)) / points.length;
  const meanY = sum(points.map(({ y }) => y - bottom)) / points.length;
  return points.map(({ unit, row, x, y }) => ({ unit, row, x: x - left - meanX, y: y - bottom - meanY }));
}

/** Training compares a prompt's completions with each other, so their deviation is what a gain competes with. */
function spreadOf(bootstrap: Bootstrap, centredGroups: Point[][], points: Point[]): Statistic {
  const groups = centredGroups.map((group) => ({
    unit: (group[0] as Point).unit,
    squares: sum(group.map(({ y }) => y * y)),
    freedom: group.length - 1,
  }));
  const squares = totalOf(bootstrap, groups, (group) => group.squares);
  const pooled = ratioOf(
    squares,
    totalOf(bootstrap, groups, ({ freedom }) => freedom),
  );
  if (pooled() > 0) return () => Math.sqrt(pooled());
  const all = centred(points);
  const [mean, meanSquare] = [meanOf(bootstrap, all, ({ y }) => y), meanOf(bootstrap, all, ({ y }) => y * y)];
  const count = countOf(bootstrap, all);
  return () => Math.sqrt((Math.max(0, meanSquare() - mean() ** 2) * count()) / (count() - 1));
}
