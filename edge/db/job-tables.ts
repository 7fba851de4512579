// Triggers in migrations/0007_job_totals.sql add each appended file to its dataset, and each scored shard to its batch.
import { sql } from "drizzle-orm";
import { index, integer, primaryKey, sqliteTable, text } from "drizzle-orm/sqlite-core";
import type { Grouping, Spread } from "../../shared/file-protocol.ts";
import type { Batch, BatchRequest, BatchSummary, GroupSizes } from "../../shared/schemas/batches.ts";
import type { Dataset } from "../../shared/schemas/datasets.ts";
import type { ListedEvaluation } from "../../shared/schemas/evaluations.ts";
import type { JobError } from "../../shared/schemas/jobs.ts";
import type { Mapping } from "../../shared/schemas/mapping.ts";
import type { TaskOptions } from "../../shared/schemas/metrics.ts";
import type { ScorerInfo } from "../../shared/schemas/scorer.ts";
import type { Notice } from "../batches/webhook.ts";
import type { ModelPins } from "../scoring/model.ts";
import { json } from "./json-column.ts";

const counter = () => integer().notNull().default(0);

const job = () => ({
  sequence: integer().primaryKey({ autoIncrement: true }),
  id: text().notNull().unique(),
  account_id: text().notNull(),
  error: json<JobError>(),
  warnings: json<string[]>().notNull().default([]),
  /** From when it has work to do, in milliseconds. The account's alarm wakes whatever is due. */
  due_at: integer(),
  created_at: text().notNull(),
});

export const datasets = sqliteTable(
  "datasets",
  {
    ...job(),
    name: text().notNull(),
    /** No one sees a dataset while its one request is `receiving`, or once it is `deleting`. */
    status: text().$type<Dataset["status"] | "receiving" | "deleting">().notNull(),
    source: text(),
    given_mapping: json<Mapping>(),
    mapping: json<Mapping>(),
    problems: json<string[]>().notNull().default([]),
    files: counter(),
    bytes: counter(),
    rows: counter(),
    bad_rows: counter(),
    completions: counter(),
  },
  (table) => [index("datasets_account").on(table.account_id), index("datasets_due").on(table.account_id, table.due_at)],
);

/** An upload is one file, and so is each append. */
export const datasetFiles = sqliteTable(
  "dataset_files",
  {
    sequence: integer().primaryKey({ autoIncrement: true }),
    dataset_id: text().notNull(),
    name: text().notNull(),
    blob: text().notNull().unique(),
    bytes: integer().notNull(),
    part_bytes: integer().notNull(),
    /** These three are counted for an append. Other files are counted together, into their dataset. */
    rows: counter(),
    bad_rows: counter(),
    completions: counter(),
  },
  (table) => [index("dataset_files_dataset").on(table.dataset_id)],
);

/** One scorer's way through a dataset, with shards of its own. */
export interface Pass {
  /** With saved scorers at their versions. */
  request: Pick<BatchRequest, "scorer" | "params">;
  grouping: Grouping;
  shard: { completions: number; bytes: number };
}

/** What a batch fixes when it is created. */
export interface BatchPins extends Pass {
  models: ModelPins;
  mapping: Mapping | null;
  /** A dataset only grows, so its first files stay the same. */
  files: number;
  /** An evaluation's further passes: the scorers that it compares, and then any checker. */
  others?: (Pass & { scorer: ScorerInfo })[];
  completion_metadata?: Record<string, string>;
}

export const batches = sqliteTable(
  "batches",
  {
    ...job(),
    dataset_id: text().notNull(),
    /** The key that it spends under. */
    key_id: text().notNull(),
    status: text().$type<Batch["status"] | "deleting">().notNull(),
    scorer: json<ScorerInfo>().notNull(),
    pins: json<BatchPins>().notNull(),
    group_by: text(),
    advantage: json<Batch["advantage"]>(),
    max_cost_micros: integer(),
    output: text(),
    webhook: text(),
    notice: json<Notice>(),
    /** Null until its shards have been written. */
    groups: json<GroupSizes>(),
    /** Of its shards' copy of the rows, which is kept while there may be something to retry. */
    copied_bytes: counter(),
    rows: integer().notNull(),
    rows_done: counter(),
    scored: counter(),
    failed: counter(),
    cost_micros: counter(),
    /** When it last began to score, and how many rows were done by then. */
    paced_at: integer(),
    paced_rows: counter(),
    summary: json<BatchSummary>(),
    spread: json<Spread>(),
    ended_at: text(),
    /** A batch that has one is an evaluation. */
    task: json<TaskOptions>(),
    /** Of an evaluation's last report, which is a blob. `bytes` is the size of its copy of the rows. */
    measured: json<Pick<ListedEvaluation, "headline"> & { bytes: number }>(),
  },
  (table) => [
    index("batches_account").on(table.account_id),
    index("batches_due").on(table.account_id, table.due_at),
    index("batches_dataset").on(table.dataset_id),
  ],
);

export const shards = sqliteTable(
  "shards",
  {
    batch_id: text().notNull(),
    number: integer().notNull(),
    first_row: integer().notNull(),
    last_row: integer().notNull(),
    rows: integer().notNull(),
    bytes: integer().notNull(),
    is_pending: integer({ mode: "boolean" }).notNull().default(true),
    /** How often it has been scored. Only a retry takes it past one. */
    round: counter(),
    /** The end of its blob's name. */
    results: text(),
    scored: counter(),
    failed: counter(),
    cost_micros: counter(),
    /** Which of its batch's scorers it is for. */
    pass: counter(),
    /** Its share of the clock, since shards overlap. */
    elapsed_ms: counter(),
  },
  (table) => [
    primaryKey({ columns: [table.batch_id, table.number] }),
    index("shards_pending").on(table.batch_id, table.number).where(sql`is_pending`),
  ],
);

export const buckets = sqliteTable(
  "buckets",
  {
    account_id: text().notNull(),
    name: text().notNull(),
    endpoint: text(),
    region: text().notNull(),
    access_key_id: text().notNull(),
    /** The secret access key and any session token. */
    sealed_secret: text().notNull(),
    updated_at: text().notNull(),
  },
  (table) => [primaryKey({ columns: [table.account_id, table.name] })],
);
