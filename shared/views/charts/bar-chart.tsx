import type { VNode } from "preact";
import { formatNumber, NONE } from "../format.ts";
import { type Captioned, Frame, Interval, Legend, Linked, type Styled, seriesClass } from "./frame.tsx";
import { type Axis, type Scale, scaleOf } from "./scale.ts";

export interface Bar {
  value: number | null;
  low?: number | null;
  high?: number | null;
  href?: string;
  /** Colours the bar as a warning. */
  alarming?: boolean;
}

export interface BarRow {
  label: string;
  /** Small print under the label. */
  detail?: string;
  /** One for each series. */
  bars: Bar[];
}

interface BarChartProps extends Captioned {
  x: Omit<Axis, "log">;
  rows: BarRow[];
  series?: Styled[];
}

function Track({ bar: { value, low, high }, x }: { bar: Bar; x: Scale }): VNode {
  const [zero, end] = [x.at(0), x.at(value ?? 0)];
  return (
    <svg class="chart-track" aria-hidden="true">
      {x.ticks.map(({ at }) => (
        <line class={at === zero ? "chart-zero" : "chart-grid"} x1={`${at}%`} x2={`${at}%`} y1="0" y2="100%" />
      ))}
      <rect
        class="chart-bar"
        x={`${Math.min(zero, end)}%`}
        width={`${Math.abs(end - zero).toFixed(2)}%`}
        y="20%"
        height="60%"
        rx="2"
      />
      {low != null && high != null && low < high && (
        <g class="chart-interval">
          <line x1={`${x.at(low)}%`} x2={`${x.at(high)}%`} y1="50%" y2="50%" />
          {[low, high].map((bound) => (
            <line x1={`${x.at(bound)}%`} x2={`${x.at(bound)}%`} y1="35%" y2="65%" />
          ))}
        </g>
      )}
    </svg>
  );
}

/** Level bars from zero, each with its interval and its value in words. */
export function BarChart({ title, note, rows, series = [], x: axis }: BarChartProps): VNode {
  const x = scaleOf(axis, [0, ...rows.flatMap((row) => row.bars.flatMap((bar) => [bar.value, bar.low, bar.high]))]);
  const format = axis.format ?? formatNumber;
  return (
    <Frame title={title} note={note} isEmpty={rows.length === 0}>
      {series.length > 1 && <Legend series={series} blocks />}
      <dl class="chart-bars">
        {rows.map(({ label, detail, bars }) => (
          <div class="chart-row">
            <dt>
              <bdi>{label}</bdi> {detail && <small>{detail}</small>}
            </dt>
            {bars.map((bar, index) => (
              <dd class={bar.alarming ? "series-bad" : seriesClass(series[index] ?? {}, index)}>
                <Linked href={bar.href}>
                  <Track bar={bar} x={x} />
                  <span class="chart-value">
                    {series.length > 1 && <span class="report-unseen">{series[index]?.name}: </span>}
                    {bar.value === null ? NONE : format(bar.value)} <Interval of={bar} format={format} />
                  </span>
                </Linked>
              </dd>
            ))}
          </div>
        ))}
      </dl>
      <div class="chart-bar-axis" aria-hidden="true">
        <svg class="chart-track" aria-hidden="true">
          {x.ticks.map(({ at, text }) => (
            <text class="chart-x-tick" x={`${at}%`} y="1.2em">
              {text}
            </text>
          ))}
        </svg>
        <span class="chart-x-label">{axis.label}</span>
      </div>
    </Frame>
  );
}
