import { formatCount } from "../../shared/limits.ts";
import { describeMapping } from "../../shared/rows/mapping.ts";
import type { Dataset } from "../client/index.ts";
import { type Columns, formatTime } from "../terminal/records.ts";

export const DATASET_COLUMNS: Columns<Dataset> = {
  dataset: ({ id }) => id,
  status: ({ status }) => status,
  rows: ({ rows }) => formatCount(rows),
  bad: ({ bad_rows }) => formatCount(bad_rows),
  size: ({ bytes }) => formatSize(bytes),
  created: ({ created_at }) => formatTime(created_at),
  name: ({ name }) => name,
};

export function formatSize(bytes: number): string {
  const power = Math.min(Math.floor(Math.log2(Math.max(bytes, 1)) / 10), 3);
  const amount = (bytes / 1024 ** power).toLocaleString("en-US", { maximumFractionDigits: 1 });
  return `${amount} ${["B", "KiB", "MiB", "GiB"][power]}`;
}

/** Such as "1 row" or "1,200 rows". */
export function counted(count: number, noun: string): string {
  return `${formatCount(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/** How it was read: the mapping that was chosen, the warnings and the bad rows. */
export function readingLines({ mapping, warnings, rows, bad_rows, completions, problems, error }: Dataset): string[] {
  const { layout, columns = {} } = mapping ?? {};
  const counts = `${counted(rows, "row")} with ${counted(completions, "completion")}`;
  return [
    ...(error ? [`It failed. ${error.message}`] : []),
    ...(layout ? [`Read with ${describeMapping({ layout, columns })}`] : []),
    ...warnings.map((warning) => `warning: ${warning}`),
    ...problems,
    ...(rows > 0 ? [`${counts}${bad_rows > 0 ? `. ${counted(bad_rows, "row")} cannot be read` : ""}.`] : []),
  ];
}
