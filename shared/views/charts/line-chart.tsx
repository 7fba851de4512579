import type { VNode } from "preact";
import { formatNumber, NONE } from "../format.ts";
import {
  type Captioned,
  down,
  Frame,
  formatInterval,
  Legend,
  Linked,
  Mark,
  Plot,
  type Styled,
  seriesClass,
} from "./frame.tsx";
import { type Axis, type Scale, scaleOf } from "./scale.ts";

export interface Point {
  x: number;
  /** Null leaves a gap in the line. */
  y: number | null;
  low?: number | null;
  high?: number | null;
  /** Said in the tooltip and the table. */
  label?: string;
  href?: string;
}

export interface Series extends Styled {
  points: Point[];
}

interface LineChartProps extends Captioned {
  x: Axis;
  y: Axis;
  series: Series[];
  /** Upright lines, such as a threshold. */
  marks?: { x: number; label: string }[];
}

type Placed = Point & { y: number };

/** Past this many, a line's points show only under the pointer. */
const SPARSE_POINTS = 20;
/** Ticks stacked up a side have room for more than those along the foot. */
const UPRIGHT_STEPS = 7;

/** The stretches of a series that have no gap. */
function stretches(points: Point[], x: Scale, y: Scale): Placed[][] {
  const all: Placed[][] = [[]];
  for (const point of points) {
    if (point.y !== null && x.holds(point.x) && y.holds(point.y)) all.at(-1)?.push({ ...point, y: point.y });
    else all.push([]);
  }
  return all.filter((stretch) => stretch.length > 0);
}

function Lines({ stretch, x, y }: { stretch: Placed[]; x: Scale; y: Scale }): VNode {
  const trace = (points: Placed[], key: "y" | "low" | "high"): string =>
    points.map((point) => `${x.at(point.x)},${-y.at(point[key] ?? point.y)}`).join(" ");
  return (
    <svg viewBox="0 -100 100 100" preserveAspectRatio="none" aria-hidden="true">
      {stretch.some((point) => point.low != null) && (
        <polygon class="chart-band" points={`${trace(stretch, "high")} ${trace(stretch.toReversed(), "low")}`} />
      )}
      <polyline class="chart-line" points={trace(stretch, "y")} />
    </svg>
  );
}

/** Lines with bands for their intervals, or points with whiskers. */
export function LineChart({ title, note, rowsHref, series, marks = [], ...axes }: LineChartProps): VNode {
  const points = series.flatMap((each) => each.points);
  const x = scaleOf(
    axes.x,
    [...points, ...marks].map((point) => point.x),
  );
  const y = scaleOf(
    axes.y,
    points.flatMap((point) => [point.y, point.low, point.high]),
    UPRIGHT_STEPS,
  );
  const [formatX, formatY] = [axes.x.format ?? formatNumber, axes.y.format ?? formatNumber];
  const drawn = series.map((each) => ({ ...each, stretches: stretches(each.points, x, y) }));
  const hasIntervals = points.some((point) => point.low != null);
  const nameOf = ({ name }: Series, { label }: Point): string => (label ? `${name}, ${label}` : name);
  const numbers = {
    head: ["Series", axes.x.label, axes.y.label, ...(hasIntervals ? ["95% interval"] : [])],
    rows: series.flatMap((each) =>
      each.points.map((point) => [
        <bdi>{nameOf(each, point)}</bdi>,
        formatX(point.x),
        <Linked href={point.href}>{point.y === null ? NONE : formatY(point.y)}</Linked>,
        ...(hasIntervals ? [formatInterval(point.low, point.high, formatY)] : []),
      ]),
    ),
  };

  const dot = (each: Series, point: Placed, isAlone: boolean): VNode => {
    const [cx, cy] = [`${x.at(point.x)}%`, down(y.at(point.y))];
    const interval = point.low == null ? "" : ` (${formatInterval(point.low, point.high, formatY)})`;
    const tip = `${nameOf(each, point)}\n${axes.x.label}: ${formatX(point.x)}\n${axes.y.label}: ${formatY(point.y)}${interval}`;
    const isQuiet = !isAlone && (each.muted || each.dashed || each.points.length > SPARSE_POINTS);
    return (
      <Mark href={point.href} tip={tip}>
        {isAlone && point.low != null && point.high != null && (
          <line class="chart-whisker" x1={cx} x2={cx} y1={down(y.at(point.low))} y2={down(y.at(point.high))} />
        )}
        <circle class={isQuiet ? "chart-point chart-quiet" : "chart-point"} cx={cx} cy={cy} r={isAlone ? 4.5 : 3.5} />
      </Mark>
    );
  };

  return (
    <Frame
      title={title}
      note={note}
      rowsHref={rowsHref}
      numbers={numbers}
      isEmpty={drawn.every((each) => each.stretches.length === 0)}
    >
      {series.length > 1 && <Legend series={series} />}
      <Plot
        title={title}
        x={{ ...axes.x, ticks: x.ticks }}
        y={{ ...axes.y, ticks: y.ticks }}
        rules={marks.map((mark) => ({ at: x.at(mark.x), text: mark.label }))}
      >
        {drawn.map((each, index) => (
          <g class={seriesClass(each, index)}>
            {!each.scatter && each.stretches.map((stretch) => <Lines stretch={stretch} x={x} y={y} />)}
          </g>
        ))}
        {drawn.map((each, index) => (
          <g class={seriesClass(each, index)}>
            {each.stretches.flatMap((stretch) =>
              stretch.map((point) => dot(each, point, each.scatter || stretch.length === 1)),
            )}
          </g>
        ))}
      </Plot>
    </Frame>
  );
}
