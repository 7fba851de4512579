import type { VNode } from "preact";
import { formatCount } from "../../limits.ts";
import { formatNumber } from "../format.ts";
import { ColumnChart } from "./column-chart.tsx";
import type { Captioned } from "./frame.tsx";

interface HistogramProps extends Captioned {
  /** Of equal width, and adjacent. */
  bins: { from: number; to: number; count: number; href?: string }[];
  /** What is measured, and what is counted. */
  of?: string;
  counting?: string;
  color?: number;
}

const MOST_STEPS = 5;

export function Histogram({ bins, of = "Score", counting = "Completions", ...caption }: HistogramProps): VNode {
  const edges = [...bins.map((bin) => bin.from), bins.at(-1)?.to ?? 0];
  const stride = Math.ceil(bins.length / MOST_STEPS);
  const ticks = edges
    .map((edge, index) => ({ at: (100 * index) / bins.length, text: formatNumber(edge) }))
    .filter((_, index) => index % stride === 0);
  const columns = bins.map(({ from, to, count, href }) => ({
    label: `${formatNumber(from)} to ${formatNumber(to)}`,
    value: count,
    href,
  }));
  return (
    <ColumnChart
      {...caption}
      columns={columns}
      x={{ label: of, ticks }}
      y={{ label: counting, whole: true, format: formatCount }}
    />
  );
}
