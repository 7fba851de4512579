import type { ComponentChildren, VNode } from "preact";
import { type Format, NONE } from "../format.ts";
import { ReportTable, type TableProps } from "../table.tsx";
import type { Tick } from "./scale.ts";

export interface Captioned {
  title: string;
  /** How to read the chart. */
  note?: string;
  /** Where its rows are, for a chart whose marks have none of their own. */
  rowsHref?: string;
}

export interface Styled {
  name: string;
  /** From 0. By default the series' place. */
  color?: number;
  /** Grey, for what the others are measured against. */
  muted?: boolean;
  /** For a series whose colour has a meaning. */
  tone?: "good" | "warn" | "bad";
  dashed?: boolean;
  /** Points with no line between them. */
  scatter?: boolean;
}

/** As many as an evaluation can have scorers. */
const COLORS = 8;

export function seriesClass({ color, muted, tone, dashed }: Omit<Styled, "name">, index: number): string {
  return `series-${tone ?? (muted ? "muted" : ((color ?? index) % COLORS) + 1)}${dashed ? " series-dashed" : ""}`;
}

export function formatInterval(
  low: number | null | undefined,
  high: number | null | undefined,
  format: Format,
): string {
  return low == null || high == null ? NONE : `${format(low)} to ${format(high)}`;
}

/** Small print beside a value. An interval with no width says nothing more, and is left out. */
export function Interval({
  of: { low, high },
  format,
}: {
  of: { low?: number | null; high?: number | null };
  format: Format;
}): VNode | null {
  return low === high ? null : <small>({formatInterval(low, high, format)})</small>;
}

export function Legend({ series, blocks = false }: { series: Styled[]; blocks?: boolean }): VNode {
  return (
    <ul class="chart-legend">
      {series.map((each, index) => (
        <li class={seriesClass(each, index)}>
          <svg class="chart-swatch" aria-hidden="true">
            {blocks || each.scatter ? (
              <circle class="chart-point" cx="50%" cy="50%" r="5" />
            ) : (
              <line class="chart-line" x1="0" x2="100%" y1="50%" y2="50%" />
            )}
          </svg>
          <bdi>{each.name}</bdi>
        </li>
      ))}
    </ul>
  );
}

interface FrameProps extends Captioned {
  isEmpty: boolean;
  /** The same data, for a keyboard and a screen reader. */
  numbers?: Omit<TableProps, "label">;
  children: ComponentChildren;
}

export function Frame({ title, note, rowsHref, isEmpty, numbers, children }: FrameProps): VNode {
  return (
    <figure class="chart">
      <figcaption>
        <strong>{title}</strong>
        {rowsHref && (
          <a href={rowsHref} aria-label={`Rows behind ${title}`}>
            Rows
          </a>
        )}
        {note && <span>{note}</span>}
      </figcaption>
      {isEmpty ? <p class="chart-empty">Nothing to plot</p> : children}
      {numbers && !isEmpty && (
        <details class="chart-numbers">
          <summary>Numbers</summary>
          <ReportTable label={title} {...numbers} />
        </details>
      )}
    </figure>
  );
}

interface PlotProps {
  title: string;
  x: { label?: string; ticks: Tick[] };
  y: { label: string; ticks: Tick[] };
  /** Upright lines. */
  rules?: Tick[];
  children: ComponentChildren;
}

/** Positions are percentages, so a plot fits any width with no script, and its text keeps its size. */
export function Plot({ title, x, y, rules = [], children }: PlotProps): VNode {
  const isWide = y.ticks.some(({ text }) => text.length > 5);
  return (
    <div class={isWide ? "chart-plot chart-wide-ticks" : "chart-plot"}>
      <span class="chart-y-label">{y.label}</span>
      <svg class="chart-area" role="img" aria-label={title}>
        {y.ticks.map(({ at, text }) => (
          <>
            <line class="chart-grid" x1="0" x2="100%" y1={down(at)} y2={down(at)} />
            <text class="chart-y-tick" x="-8" y={down(at)} dy="0.35em">
              {text}
            </text>
          </>
        ))}
        {x.ticks.map(({ at, text }) => (
          <text class="chart-x-tick" x={`${at}%`} y="100%" dy="1.5em">
            {text}
          </text>
        ))}
        {children}
        {rules.map(({ at, text }) => (
          <g class="chart-rule">
            <line x1={`${at}%`} x2={`${at}%`} y1="0" y2="100%" />
            <text x={`${at}%`} y="-4" text-anchor={at > 80 ? "end" : at < 20 ? "start" : "middle"}>
              {text}
            </text>
          </g>
        ))}
      </svg>
      {x.label && <span class="chart-x-label">{x.label}</span>}
    </div>
  );
}

/** SVG counts from the top. */
export function down(at: number): string {
  return `${Math.round(100 * (100 - at)) / 100}%`;
}

/** A mark in a plot, with its tooltip. The keyboard reaches the same link in the chart's numbers. */
export function Mark({ href, tip, children }: { href?: string; tip: string; children: ComponentChildren }): VNode {
  const mark = (
    <g class="chart-mark">
      <title>{tip}</title>
      {children}
    </g>
  );
  return href ? (
    <a href={href} tabindex={-1}>
      {mark}
    </a>
  ) : (
    mark
  );
}

export function Linked({ href, children }: { href?: string; children: ComponentChildren }): ComponentChildren {
  return href ? <a href={href}>{children}</a> : children;
}
