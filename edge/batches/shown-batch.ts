import type { Batch } from "../../shared/schemas/batches.ts";
import type { BatchRecord } from "./batch-records.ts";
import { passesOf } from "./planning.ts";

export function shownBatch(record: Omit<BatchRecord, "sequence">, troubles: string[] = []): Batch {
  const { id, error, scorer, group_by, groups, cost_micros, max_cost_micros, summary, output, notice } = record;
  return {
    ...{ id, status: record.status as Batch["status"], error, dataset: record.dataset_id, scorer, group_by },
    advantage: record.advantage,
    progress: progressOf(record),
    ...{ groups, warnings: [...record.warnings, ...troubles], cost_micros, max_cost_micros, summary, output },
    webhook:
      record.webhook === null
        ? null
        : { endpoint: record.webhook, status: notice?.status ?? "waiting", error: notice?.error ?? null },
    ...{ created_at: record.created_at, ended_at: record.ended_at },
  };
}

function progressOf(record: Omit<BatchRecord, "sequence">): Batch["progress"] {
  const { status, rows, scored, failed, paced_at } = record;
  // Each pass goes through all the rows.
  const passes = passesOf(record).length;
  const [rows_done, paced_rows] = [record.rows_done / passes, record.paced_rows / passes];
  const seconds = status === "running" && paced_at !== null ? (Date.now() - paced_at) / 1000 : 0;
  const rate = seconds > 0 && rows_done > paced_rows ? (rows_done - paced_rows) / seconds : null;
  return {
    ...{ rows, rows_done: Math.floor(rows_done), scored, failed },
    rows_per_second: rate && Number(rate.toPrecision(4)),
    seconds_left: rate && Math.ceil((rows - rows_done) / rate),
  };
}
