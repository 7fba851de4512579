import { formatCount } from "../../shared/limits.ts";
import { describeMapping } from "../../shared/rows/mapping.ts";
import type { Dataset } from "../client/index.ts";
import type { Columns } from "../terminal/records.ts";
import { counted, formatSize, formatTime } from "../terminal/wording.ts";

export const DATASET_COLUMNS: Columns<Dataset> = {
  dataset: ({ id }) => id,
  status: ({ status }) => status,
  rows: ({ rows }) => formatCount(rows),
  bad: ({ bad_rows }) => formatCount(bad_rows),
  size: ({ bytes }) => formatSize(bytes),
  created: ({ created_at }) => formatTime(created_at),
  name: ({ name }) => name,
};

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
