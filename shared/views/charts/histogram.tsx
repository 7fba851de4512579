import type { VNode } from "preact";
import { formatCount } from "../../limits.ts";
import { formatNumber } from "../format.ts";
import { ColumnChart } from "./column-chart.tsx";
import type { Captioned } from "./frame.tsx";
import { scaleOf } from "./scale.ts";

interface HistogramProps extends Captioned {
  /** Of equal width, and adjacent. */
  bins: { from: number; to: number; count: number; href?: string }[];
  /** What is measured, and what is counted. */
  of?: string;
  counting?: string;
  color?: number;
}

export function Histogram({ bins, of = "Score", counting = "Completions", ...caption }: HistogramProps): VNode {
  const [least, most] = [bins[0]?.from ?? 0, bins.at(-1)?.to ?? 0];
  // The bins fill the width, so the round ticks that are within them are placed anew.
  const at = (value: number): number => (most > least ? (100 * (value / 2 - least / 2)) / (most / 2 - least / 2) : 50);
  const round = scaleOf({ label: of }, [least, most], 7).ticks.filter(({ value }) => value >= least && value <= most);
  const ticks = (most > least ? round : [{ value: least, text: formatNumber(least) }]).map(({ value, text }) => ({
    at: at(value),
    text,
  }));
  const columns = bins.map(({ from, to, count, href }) => ({
    label: `${formatNumber(from)} to ${formatNumber(to)}`,
    value: count,
    href,
  }));
  return (
    <ColumnChart
      {...caption}
      columns={columns}
      rules={least < 0 && most > 0 ? [{ at: at(0), text: "" }] : []}
      x={{ label: of, ticks }}
      y={{ label: counting, whole: true, format: formatCount }}
    />
  );
}
