import type { VNode } from "preact";
import { formatCount } from "../../limits.ts";
import type { Figure, Metrics, Outcome } from "../../schemas/metrics.ts";
import type { Histogram as Bins } from "../../schemas/metrics-common.ts";
import { BarChart } from "../charts/bar-chart.tsx";
import { type Captioned, Frame, Linked } from "../charts/frame.tsx";
import type { Point } from "../charts/line-chart.tsx";
import type { Axis } from "../charts/scale.ts";
import { formatPercent, formatRoundPercent } from "../format.ts";
import { ReportTable } from "../table.tsx";
import { OUTCOME_LABELS } from "./figures.ts";
import { type Measured, outcomeCount, type RowFilter } from "./measured.ts";

/** A dataset can name a subset for every row. */
const MOST_BARS = 60;

/** From 0 to 100%. */
export function shareAxis(label: string, include = [0, 1]): Axis {
  return { label, include, format: formatPercent, formatTick: formatRoundPercent };
}

export function pointAt(x: number, figure: Figure | null, href?: string): Point {
  return { x, y: figure?.value ?? null, low: figure?.low, high: figure?.high, href };
}

export function linkedBins(bins: Bins, { link }: Measured): (Bins[number] & { href?: string })[] {
  return bins.map((each, bin) => ({ ...each, href: each.count > 0 ? link({ bin }) : undefined }));
}

export interface Category {
  label: string;
  detail?: string;
  figure: Figure | null;
  filter?: RowFilter;
  alarming?: boolean;
}

interface FigureBarsProps<Of extends Metrics> extends Captioned {
  x: Axis;
  scorers: Measured<Of>[];
  /** The scorers saw the same rows, so they have the same categories. */
  categories: (metrics: Of) => Category[];
}

/** A row for each category, with a bar for each scorer. */
export function FigureBars<Of extends Metrics>({ scorers, categories, title, note, x }: FigureBarsProps<Of>): VNode {
  const all = scorers.map((scorer) => ({ ...scorer, categories: categories(scorer.metrics) }));
  const labels = all[0]?.categories ?? [];
  const rows = labels.slice(0, MOST_BARS).map(({ label, detail }, place) => ({
    label,
    detail,
    bars: all.map(({ categories, link }) => {
      const { figure, filter, alarming } = categories[place] ?? {};
      return { value: null, ...figure, href: filter && link(filter), alarming: alarming && scorers.length === 1 };
    }),
  }));
  const cut = labels.length > MOST_BARS ? ` These are the first ${MOST_BARS} of ${formatCount(labels.length)}.` : "";
  return <BarChart title={title} note={`${note ?? ""}${cut}`} x={x} rows={rows} series={scorers} />;
}

type WithSubsets = Extract<Metrics, { subsets: object }>;

interface SubsetBarsProps<Of extends WithSubsets> extends Omit<FigureBarsProps<Of>, "categories"> {
  figureOf: (subset: Of["subsets"][number]) => Figure | null;
}

/** Nothing unless there are several. */
export function SubsetBars<Of extends WithSubsets>({ figureOf, ...chart }: SubsetBarsProps<Of>): VNode | null {
  if (chart.scorers.every(({ metrics }) => metrics.subsets.length < 2)) return null;
  const category = (subset: Of["subsets"][number]): Category => ({
    label: subset.name,
    detail: `${formatCount(subset.rows)} ${subset.rows === 1 ? "row" : "rows"}`,
    figure: figureOf(subset),
    filter: { subset: subset.name },
  });
  return <FigureBars {...chart} categories={({ subsets }) => subsets.map(category)} />;
}

type WithOutcomes = Extract<Metrics, { outcomes: object }>;

/** Bars for one scorer, and a table for several. */
export function Outcomes({
  scorers,
  counting,
  note,
}: {
  scorers: Measured<WithOutcomes>[];
  counting: string;
  note?: string;
}): VNode {
  const outcomes = Object.keys(scorers[0]?.metrics.outcomes ?? {}) as Outcome[];
  const countOf = ({ metrics, link }: Measured, outcome: Outcome): { value: number; href?: string } => {
    const value = outcomeCount(metrics, outcome) ?? 0;
    return { value, href: value > 0 ? link({ outcome }) : undefined };
  };
  if (scorers.length === 1) {
    const rows = outcomes.map((outcome) => ({
      label: OUTCOME_LABELS[outcome],
      bars: scorers.map((scorer) => countOf(scorer, outcome)),
    }));
    return (
      <BarChart title="Outcomes" note={note} x={{ label: counting, whole: true, format: formatCount }} rows={rows} />
    );
  }
  const rows = scorers.map((scorer) => [
    <bdi>{scorer.name}</bdi>,
    ...outcomes
      .map((outcome) => countOf(scorer, outcome))
      .map(({ value, href }) => <Linked href={href}>{formatCount(value)}</Linked>),
  ]);
  return (
    <Frame title="Outcomes" note={note} isEmpty={false}>
      <ReportTable
        label="Outcomes"
        head={[counting, ...outcomes.map((outcome) => OUTCOME_LABELS[outcome])]}
        rows={rows}
      />
    </Frame>
  );
}
