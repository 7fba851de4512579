// What the edge asks a worker to do with stored files. Each call can be made again after a crash.
import type { BatchSummary, GroupSizes } from "./schemas/batches.ts";
import type { OpenBucket } from "./schemas/buckets.ts";
import type { Dataset } from "./schemas/datasets.ts";
import type { EvaluationRows, EvaluationRowsQuery } from "./schemas/evaluations.ts";
import type { Group } from "./schemas/group.ts";
import type { RowRange } from "./schemas/jobs.ts";
import type { Mapping } from "./schemas/mapping.ts";
import type { Difference, Metrics, TaskOptions } from "./schemas/metrics.ts";
import type { Advantage, GroupResults } from "./schemas/score.ts";

/** Lets a worker reach some blobs through the edge, for as long as its call lasts. */
export interface BlobPass {
  url: string;
  token: string;
}

interface WithBlobs {
  account: string;
  pass: BlobPass;
}

/** Its parts are the blobs `${blob}/0`, `${blob}/1` and so on. All but the last have `part_bytes`. */
export interface StoredFile {
  name: string;
  blob: string;
  bytes: number;
  part_bytes: number;
}

/** A dataset's rows are those of its files, one after the other. */
export interface StoredRows {
  files: StoredFile[];
  mapping: Mapping | null;
}

export interface S3Place {
  bucket: OpenBucket;
  key: string;
}

export interface ImportCall extends WithBlobs {
  type: "import";
  from: S3Place;
  /** The prefix of the blobs to write. */
  to: string;
  max_bytes: number;
}

export interface SurveyCall extends WithBlobs, StoredRows {
  type: "survey";
  /** Its dataset has good rows already, so these may all be bad. */
  is_addition?: boolean;
}

export type Survey = Pick<Dataset, "rows" | "bad_rows" | "completions" | "mapping" | "problems" | "warnings">;

export interface Grouping {
  group_by: string | null;
  has_advantage: boolean;
  /** A completion's score depends on the others of its group. */
  is_scored_whole: boolean;
  reads_metadata: boolean;
}

/** What an evaluation reads from its rows, and adds to them. */
export interface TaskReading {
  task: TaskOptions;
  completion_metadata: Record<string, string>;
}

/** Groups the rows and cuts them into shards. */
export interface PlanCall extends WithBlobs, StoredRows {
  type: "plan";
  grouping: Grouping;
  /** What a survey found. */
  rows: number;
  shard: { completions: number; bytes: number };
  /** A shard's number is added to each. Without them nothing is written, and a sample of the groups is returned. */
  to: { groups: string; placement: string } | undefined;
  /** Gives each shard its `sizes`. */
  lists_groups?: boolean;
  /** The number of its first shard. Default 0. */
  first_shard?: number;
  /** A checker is not given the completions that probes make. */
  evaluation?: TaskReading & { is_checker: boolean };
}

export interface PlannedShard {
  /** No row before it is in this shard or in a later one. */
  first_row: number;
  last_row: number;
  rows: number;
  bytes: number;
  /** The completions of each group, in the order of its blob. */
  sizes?: number[];
}

/** The blob of a shard's results: an item for each group in the blob of its groups. */
export type ShardResults = Pick<GroupResults, "results" | "details">[];

/** The mean and the standard deviation over a whole batch, for GDPO's last step. */
export interface Spread {
  mean: number;
  std: number;
}

export interface StoredResults {
  /** In the order of their first rows. `results` is null for one that was not scored. */
  shards: [number: number, results: string | null][];
  /** What the names of their blobs start with. */
  prefixes: { placement: string; results: string };
  /** Whether a shard's rows can lie between another's. */
  is_scattered: boolean;
  advantage: Advantage | null;
  spread: Spread | null;
}

export interface SummariseCall extends WithBlobs, StoredResults {
  type: "summarise";
  /** The number of completions that have a score. */
  scored: number;
}

export interface ExportCall extends WithBlobs, StoredResults {
  type: "export";
  to: S3Place;
}

/** Works out an evaluation's metrics, and stores its rows so that they can be looked up by what they count towards. */
export interface MeasureCall extends WithBlobs, StoredRows, TaskReading {
  type: "measure";
  scorers: StoredResults[];
  checker: StoredResults | null;
  /** About how many results it will hold in memory. */
  scores: number;
  /** The prefix of the blobs to write. */
  to: string;
}

export interface Measured {
  metrics: Metrics;
  /** From the first scorer's figures. Null for that one. */
  difference: Difference | null;
  warnings: string[];
}

export interface PageCall extends WithBlobs {
  type: "page";
  /** What a `MeasureCall` wrote to. */
  from: string;
  query: EvaluationRowsQuery;
}

export type FileCall = ImportCall | SurveyCall | PlanCall | SummariseCall | ExportCall | MeasureCall | PageCall;

export interface FileAnswers {
  import: { files: StoredFile[]; warnings: string[] };
  survey: Survey;
  plan: { shards: PlannedShard[]; groups: GroupSizes; completions: number; warnings: string[]; sample: Group[] };
  summarise: { summary: BatchSummary; spread: Spread | null };
  export: { rows: number };
  measure: { scorers: Measured[]; bytes: number };
  page: EvaluationRows;
}

/** `POST /streams` takes one of these, and answers with its bytes. */
export type StreamCall = WithBlobs &
  (
    | ({ type: "rows"; range: RowRange; with_columns: boolean } & StoredRows)
    | ({ type: "download" } & StoredRows)
    | ({ type: "results"; range: RowRange } & StoredResults)
  );
