import type { VNode } from "preact";
import { formatNumber } from "../format.ts";
import { type Captioned, down, Frame, Linked, Mark, Plot, seriesClass } from "./frame.tsx";
import { type Axis, scaleOf, type Tick } from "./scale.ts";

export interface Column {
  label: string;
  /** Not below zero. */
  value: number;
  href?: string;
}

interface ColumnChartProps extends Captioned {
  /** By default a few of the columns' labels are the ticks. */
  x: { label: string; ticks?: Tick[] };
  y: Omit<Axis, "log">;
  columns: Column[];
  color?: number;
  rules?: Tick[];
}

const MOST_LABELS = 4;

/** Upright bars in order, such as one a day. */
export function ColumnChart({ title, note, columns, color, rules, x, y: axis }: ColumnChartProps): VNode {
  const y = scaleOf(axis, [0, ...columns.map((column) => column.value)]);
  const format = axis.format ?? formatNumber;
  const width = 100 / columns.length;
  const percent = (widths: number): string => `${(widths * width).toFixed(2)}%`;
  const stride = Math.ceil(columns.length / MOST_LABELS);
  const labels = columns
    .map(({ label }, index) => ({ at: (index + 0.5) * width, text: label }))
    .filter((_, index) => index % stride === Math.floor((stride - 1) / 2));
  const rows = columns.map(({ label, value, href }) => [label, <Linked href={href}>{format(value)}</Linked>]);
  return (
    <Frame title={title} note={note} isEmpty={columns.length === 0} numbers={{ head: [x.label, axis.label], rows }}>
      <Plot
        title={title}
        rules={rules}
        x={{ label: x.label, ticks: x.ticks ?? labels }}
        y={{ label: axis.label, ticks: y.ticks }}
      >
        <g class={seriesClass({ color }, 0)}>
          {columns.map(({ label, value, href }, index) => (
            <Mark href={href} tip={`${label}: ${format(value)}`}>
              <rect class="chart-target" x={percent(index)} width={percent(1)} y="0" height="100%" />
              <rect
                class="chart-bar"
                x={percent(index + 0.08)}
                width={percent(0.84)}
                y={down(y.at(value))}
                height={`${y.at(value)}%`}
                rx="2"
              />
            </Mark>
          ))}
        </g>
      </Plot>
    </Frame>
  );
}
