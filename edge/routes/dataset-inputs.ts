// The routes that bring rows in.

import {
  type Appended,
  type AppendRequest,
  appendedSchema,
  appendSchema,
  type Dataset,
  datasetSchema,
  type EmptyDatasetRequest,
  emptyDatasetSchema,
  type ImportRequest,
  importSchema,
  partSchema,
  type StartUploadRequest,
  startUploadSchema,
  type UploadedPart,
  uploadQuerySchema,
} from "../../shared/schemas/datasets.ts";
import { append } from "../datasets/append.ts";
import { completeUpload, startUpload, storePart } from "../datasets/part-upload.ts";
import { shownDataset } from "../datasets/shown-dataset.ts";
import { type Received, withUpload } from "../datasets/whole-upload.ts";
import type { AccountRoute, Route } from "./route.ts";

const uploadRoute: AccountRoute<Received, Dataset> = {
  operation: "uploadDataset",
  method: "post",
  path: "/v1/datasets",
  summary: "Upload a file in one request",
  description: "JSON Lines, JSON, CSV or TSV, which may be gzipped, or Parquet. It is then read, and becomes `ready`.",
  access: "account",
  query: uploadQuerySchema,
  answer: datasetSchema,
  errors: ["invalid_request", "limit_exceeded", "idempotency_conflict", "storage_failed"],
  receive: withUpload,
  async inAccount({ record, file }, { datasets, transaction }) {
    await datasets.refuseOverflow(file.bytes);
    transaction.add(datasets.insertFile(record.id, file));
    transaction.add(datasets.update(record.id, "receiving", { status: "processing", due_at: Date.now() }));
    return shownDataset({ ...record, status: "processing", bytes: file.bytes });
  },
};

const startUploadRoute: AccountRoute<StartUploadRequest, Dataset> = {
  operation: "startUpload",
  method: "post",
  path: "/v1/datasets/uploads",
  summary: "Begin an upload in parts",
  description: "Send the parts in any order, and then complete it. One that is not complete in seven days is deleted.",
  access: "account",
  body: startUploadSchema,
  example: { name: "rollouts.parquet", bytes: 3_000_000_000 },
  answer: datasetSchema,
  errors: ["storage_failed"],
  inAccount: startUpload,
};

const partRoute: AccountRoute<Request, UploadedPart> = {
  operation: "uploadPart",
  method: "post",
  path: "/v1/datasets/{dataset_id}/parts/{part}",
  summary: "Send a part of an upload",
  description: "Parts count from 0. A part that is sent again replaces itself.",
  access: "account",
  answer: partSchema,
  errors: ["invalid_request", "not_found", "wrong_status", "storage_failed"],
  receive: ({ request }, use) => use(request, undefined),
  inAccount: storePart,
};

const completeRoute: AccountRoute<undefined, Dataset> = {
  operation: "completeUpload",
  method: "post",
  path: "/v1/datasets/{dataset_id}/complete",
  summary: "End an upload in parts",
  description: "It is refused while a part is missing.",
  access: "account",
  answer: datasetSchema,
  errors: ["not_found", "wrong_status", "storage_failed"],
  inAccount: (_, context) => completeUpload(context),
};

const importRoute: AccountRoute<ImportRequest, Dataset> = {
  operation: "importDataset",
  method: "post",
  path: "/v1/datasets/imports",
  summary: "Import an object or a prefix from S3",
  description:
    "It is copied with the credentials that are stored for its bucket, so later changes there do not reach it.",
  access: "account",
  body: importSchema,
  example: { url: "s3://rollouts/run-7/" },
  answer: datasetSchema,
  errors: ["storage_failed"],
  async inAccount({ url, name, mapping }, { datasets, buckets, jobs, transaction }) {
    await Promise.all([buckets.open(url, "url"), datasets.room()]);
    const given = { name: name ?? url, source: url, given_mapping: mapping ?? null };
    const record = datasets.draft({ ...given, status: "processing", due_at: Date.now() });
    transaction.add(datasets.insert(record));
    await jobs.wakeAfter(transaction, record.id);
    return shownDataset(record);
  },
};

const emptyRoute: AccountRoute<EmptyDatasetRequest, Dataset> = {
  operation: "createDataset",
  method: "post",
  path: "/v1/datasets/empty",
  summary: "Make an empty dataset, to append to",
  description: "It is ready at once.",
  access: "account",
  body: emptyDatasetSchema,
  example: { name: "run-7" },
  answer: datasetSchema,
  errors: ["storage_failed"],
  async inAccount({ name, mapping }, { datasets, transaction }) {
    await datasets.room();
    const record = datasets.draft({ name, given_mapping: mapping ?? null, status: "ready", due_at: null });
    transaction.add(datasets.insert(record));
    return shownDataset(record);
  },
};

const appendRoute: AccountRoute<AppendRequest, Appended> = {
  operation: "appendRows",
  method: "post",
  path: "/v1/datasets/{dataset_id}/rows",
  summary: "Append rows",
  description: "They are durable when it answers. A batch that has begun does not see them.",
  access: "account",
  scopes: ["score"],
  isScoring: true,
  body: appendSchema,
  example: { rows: [{ prompt: "What is 12 * 12?", completions: ["144", "124"], reference: "144" }] },
  answer: appendedSchema,
  errors: ["not_found", "wrong_status", "worker_unavailable", "storage_failed"],
  inAccount: append,
};

export const DATASET_INPUT_ROUTES: Route[] = [
  uploadRoute,
  startUploadRoute,
  partRoute,
  completeRoute,
  importRoute,
  emptyRoute,
  appendRoute,
];
