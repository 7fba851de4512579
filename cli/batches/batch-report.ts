import { formatCount } from "../../shared/limits.ts";
import { formatUnits } from "../../shared/money/pricing.ts";
import type { GroupSizes } from "../../shared/schemas/batches.ts";
import type { Batch, BatchEstimate, BatchSummary } from "../client/index.ts";
import type { Columns } from "../terminal/records.ts";
import { counted, formatTime } from "../terminal/wording.ts";

const SHOWN_SIZES = 5;
const HISTOGRAM_WIDTH = 30;

export const BATCH_COLUMNS: Columns<Batch> = {
  batch: ({ id }) => id,
  status: ({ status }) => status,
  rows: ({ progress }) => `${formatCount(progress.rows_done)}/${formatCount(progress.rows)}`,
  failed: ({ progress }) => formatCount(progress.failed),
  cost: ({ cost_micros }) => formatUnits(cost_micros),
  created: ({ created_at }) => formatTime(created_at),
  dataset: ({ dataset }) => dataset,
  scorer: ({ scorer }) => scorer.name,
};

const figure = (value: number | null): string => `${Number(value?.toPrecision(4))}`;

export function groupsLine({ count, sizes }: GroupSizes): string {
  const commonest = Object.entries(sizes).sort(([, a], [, b]) => b - a);
  const shown = commonest.slice(0, SHOWN_SIZES).map(([size, groups]) => `${formatCount(groups)} of size ${size}`);
  const others = commonest.slice(SHOWN_SIZES).reduce((sum, [, groups]) => sum + groups, 0);
  if (others > 0) shown.push(`${formatCount(others)} of other sizes`);
  return count === 0 ? "No groups." : `${counted(count, "group")}: ${shown.join(", ")}.`;
}

export function estimateLine({ completions, cost_micros, max_cost_micros, is_sampled }: BatchEstimate): string {
  const most = max_cost_micros > cost_micros ? `, and up to ${formatUnits(max_cost_micros)}` : "";
  const basis = is_sampled ? ", going by a sample" : "";
  return `Scoring ${counted(completions, "completion")} should cost ${formatUnits(cost_micros)}${most}${basis}.`;
}

/** The group sizes, and the summary once there is one. */
export function outcomeLines({ groups, summary, cost_micros, webhook }: Batch): string[] {
  return [
    ...(groups ? [groupsLine(groups)] : []),
    ...(summary ? summaryLines(summary) : []),
    ...(cost_micros > 0 ? [`It cost ${formatUnits(cost_micros)}.`] : []),
    ...(webhook?.error ? [`warning: The webhook ${webhook.endpoint} was not reached: ${webhook.error}`] : []),
  ];
}

function summaryLines({
  scored,
  unscored,
  passed,
  mean,
  std,
  min,
  max,
  quantiles,
  histogram,
  errors,
}: BatchSummary): string[] {
  const verdicts = passed === null ? "" : `, and ${formatCount(passed)} passed`;
  const nulls = unscored > 0 ? " The others are null, each with its reason." : "";
  const lines = [`Scored ${formatCount(scored)} of ${counted(scored + unscored, "completion")}${verdicts}.${nulls}`];
  if (scored > 0) {
    const figures = Object.entries({ mean, std, min, median: quantiles["0.5"] ?? null, max });
    lines.push(figures.flatMap(([name, value]) => (value === null ? [] : `${name} ${figure(value)}`)).join(", "));
  }
  // Where nearly every bin is empty, as with verdicts, the figures have said it all.
  if (histogram.filter(({ count }) => count > 0).length > 2) {
    const most = Math.max(...histogram.map(({ count }) => count));
    for (const { from, to, count } of histogram) {
      const bar = "█".repeat(Math.ceil((HISTOGRAM_WIDTH * count) / most)).padEnd(HISTOGRAM_WIDTH);
      lines.push(`${figure(from).padStart(10)} to ${figure(to).padEnd(10)} ${bar} ${formatCount(count)}`);
    }
  }
  return [...lines, ...errorLines(errors)];
}

export function errorLines(errors: BatchSummary["errors"]): string[] {
  return errors.map(
    ({ code, count, first_row, message }) => `${formatCount(count)} ${code}, first in row ${first_row}: ${message}`,
  );
}
