import { alterationsOf } from "../../../shared/audit/probes.ts";
import { TaskReader, type TaskRow } from "../../../shared/evaluations/task-reader.ts";
import type { StoredRows, TaskReading } from "../../../shared/file-protocol.ts";
import type { Row } from "../../../shared/rows/row.ts";
import type { TaskOptions } from "../../../shared/schemas/metrics.ts";
import type { Blobs } from "../blobs.ts";
import { readStoredRows } from "../stored-rows.ts";

interface Asked {
  alsoRead?: string[];
  warn?(message: string): void;
}

/** A dataset's rows, with what a task reads from each. */
export async function* taskRows(
  stored: StoredRows & TaskReading,
  blobs: Blobs,
  { alsoRead = [], warn }: Asked = {},
): AsyncGenerator<TaskRow> {
  const reader = new TaskReader(stored);
  const rows = readStoredRows(stored, blobs, {
    alsoRead: [...alsoRead, ...reader.paths],
    onMapping: (chosen, names) => reader.openFile(chosen, names),
  });
  for await (const row of rows) yield reader.read(row);
  for (const warning of reader.finish()) warn?.(warning);
}

export function alterationsIn(task: TaskOptions, row: Row): ReturnType<typeof alterationsOf> {
  return task.type === "audit" && "group" in row ? alterationsOf(task, row.group) : [];
}

/** The rows as a scorer is given them, with any altered completions after a row's own. */
export async function* rowsToScore(
  stored: StoredRows & TaskReading & { is_checker: boolean },
  blobs: Blobs,
  asked: Asked,
): AsyncGenerator<Row> {
  for await (const { row } of taskRows(stored, blobs, asked)) {
    const altered = stored.is_checker ? [] : alterationsIn(stored.task, row).map(({ completion }) => completion);
    if (altered.length === 0 || !("group" in row)) yield row;
    else yield { ...row, group: { ...row.group, completions: [...row.group.completions, ...altered] } };
  }
}
