import { z } from "zod";
import {
  type Dataset,
  type DatasetList,
  type DatasetRow,
  datasetListSchema,
  datasetRowSchema,
  datasetSchema,
  rowsQuerySchema,
  storedMappingSchema,
} from "../../shared/schemas/datasets.ts";
import { type Deleted, deletedSchema, nextPageAfter, pageQuerySchema } from "../../shared/schemas/jobs.ts";
import type { Mapping } from "../../shared/schemas/mapping.ts";
import { validate } from "../../shared/schemas/validate.ts";
import { uploadOf } from "../datasets/part-upload.ts";
import { changeUnused, readyDataset } from "../datasets/ready.ts";
import { shownDataset } from "../datasets/shown-dataset.ts";
import { written } from "../db/write.ts";
import { JSON_LINES } from "../http/json-lines.ts";
import { fileBlobs } from "../jobs/blob-names.ts";
import { wrongStatus } from "../jobs/refusals.ts";
import type { AccountRoute, Route } from "./route.ts";

const PATH = "/v1/datasets/{dataset_id}";

const listRoute: AccountRoute<undefined, DatasetList> = {
  operation: "listDatasets",
  method: "get",
  path: "/v1/datasets",
  summary: "List the datasets",
  description: "An account sees only its own.",
  access: "account",
  query: pageQuerySchema,
  answer: datasetListSchema,
  errors: ["invalid_request"],
  async inAccount(_, { datasets, inUrl }) {
    const query = validate(pageQuerySchema, inUrl);
    const page = await datasets.page(query);
    return { datasets: page.map((record) => shownDataset(record)), next: nextPageAfter(page, query) };
  },
};

const getRoute: AccountRoute<undefined, Dataset> = {
  operation: "getDataset",
  method: "get",
  path: PATH,
  summary: "Show a dataset",
  description: "With the mapping that was chosen, and its first bad rows.",
  access: "account",
  answer: datasetSchema,
  errors: ["not_found"],
  async inAccount(_, context) {
    const record = await context.datasets.find(context.inUrl.dataset_id ?? "");
    const upload = record.status === "uploading" ? await uploadOf(record, context) : undefined;
    return { ...shownDataset(record, context.jobs.warningsOf(record.id)), upload };
  },
};

const rowsRoute: AccountRoute<undefined, DatasetRow> = {
  operation: "readRows",
  method: "get",
  path: `${PATH}/rows`,
  summary: "Show rows as they are read",
  description: "JSON Lines, with a line for each row.",
  access: "account",
  query: rowsQuerySchema,
  answer: datasetRowSchema,
  mediaType: JSON_LINES,
  errors: ["invalid_request", "not_found", "wrong_status", "worker_unavailable"],
  async inAccount(_, context) {
    const { dataset_id = "", ...query } = context.inUrl;
    const { columns, ...range } = validate(rowsQuerySchema, query);
    const { id, files, rows, given_mapping: mapping } = await readyDataset(dataset_id, "dataset_id", context);
    const stored = { files: await context.datasets.files(id, files), mapping };
    const call = { type: "rows" as const, ...stored, range, with_columns: columns === "true" };
    const coming = Math.max(0, Math.min(range.limit ?? rows, rows - (range.from ?? 0)));
    return context.files.stream(call, { reads: [fileBlobs(id)] }, { rows: coming });
  },
};

const downloadRoute: AccountRoute<undefined, string> = {
  operation: "downloadDataset",
  method: "get",
  path: `${PATH}/file`,
  summary: "Download a dataset",
  description:
    "The bytes that were uploaded. Several files or appends come as JSON Lines, with each row's own columns.",
  access: "account",
  answer: z.string(),
  mediaType: "application/octet-stream",
  errors: ["not_found", "wrong_status", "worker_unavailable"],
  async inAccount(_, context) {
    const found = await context.datasets.find(context.inUrl.dataset_id ?? "");
    const isOneFile = found.files === 1 && found.status !== "uploading";
    const {
      id,
      files,
      rows,
      bytes,
      given_mapping: mapping,
    } = isOneFile ? found : await readyDataset(found.id, "dataset_id", context);
    const call = { type: "download" as const, files: await context.datasets.files(id, files), mapping };
    return context.files.stream(call, { reads: [fileBlobs(id)] }, files === 1 ? { bytes } : { rows });
  },
};

const mappingRoute: AccountRoute<Mapping, Dataset> = {
  operation: "remapDataset",
  method: "post",
  path: `${PATH}/mapping`,
  summary: "Read a dataset again, with another mapping",
  description:
    "Nothing is uploaded again. It is refused once it has a batch, whose results stand for the rows as they were read.",
  access: "account",
  body: storedMappingSchema,
  example: { columns: { prompt: "question", completion: "answer" } },
  answer: datasetSchema,
  errors: ["not_found", "wrong_status", "storage_failed"],
  inAccount: (given_mapping, context) =>
    changeUnused(context.inUrl.dataset_id ?? "", "any", context, async (record) => {
      const { id, status, files, source } = record;
      if (status === "uploading") throw wrongStatus("dataset", status, "Complete the upload first.");
      const afresh = { mapping: null, error: null, problems: [], warnings: [], rows: 0, bad_rows: 0, completions: 0 };
      const reading = { status: "processing", due_at: Date.now() } as const;
      const changes = { given_mapping, ...afresh, ...(files > 0 || source ? reading : {}) };
      await written(context.datasets.update(id, status, changes), "the mapping");
      return shownDataset({ ...record, ...changes });
    }),
};

const deleteRoute: AccountRoute<undefined, Deleted> = {
  operation: "deleteDataset",
  method: "delete",
  path: PATH,
  summary: "Delete a dataset and its blobs",
  description: "It is refused while a batch that has not ended uses it. The results of its batches stay.",
  access: "account",
  answer: deletedSchema,
  errors: ["not_found", "wrong_status", "storage_failed"],
  async inAccount(_, context) {
    const id = context.inUrl.dataset_id ?? "";
    await changeUnused(id, "unended", context, ({ status }) =>
      written(context.datasets.update(id, status, { status: "deleting", due_at: Date.now() }), "the deletion"),
    );
    await context.jobs.wake(id);
    return { id, deleted: true };
  },
};

export const DATASET_ROUTES: Route[] = [listRoute, getRoute, rowsRoute, downloadRoute, mappingRoute, deleteRoute];
