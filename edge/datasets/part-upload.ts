import { RequestError } from "../../shared/errors.ts";
import type { StoredFile } from "../../shared/file-protocol.ts";
import { formatCount, MIB } from "../../shared/limits.ts";
import type { Dataset, StartUploadRequest, UploadedPart } from "../../shared/schemas/datasets.ts";
import type { AccountContext, AccountParts } from "../account/context.ts";
import { written } from "../db/write.ts";
import { DAY_MS } from "../durations.ts";
import { fileBlobs } from "../jobs/blob-names.ts";
import { wrongStatus } from "../jobs/refusals.ts";
import { type DatasetRecord, tooLarge } from "./dataset-records.ts";
import { shownDataset } from "./shown-dataset.ts";

const PART_BYTES = 16 * MIB;
const PATIENCE_MS = 7 * DAY_MS;

function fileOf({ id, name, bytes }: Pick<DatasetRecord, "id" | "name" | "bytes">): StoredFile {
  return { name, blob: `${fileBlobs(id)}upload`, bytes, part_bytes: PART_BYTES };
}

const partsOf = ({ bytes }: StoredFile): number[] => [...Array(Math.ceil(bytes / PART_BYTES)).keys()];

export async function startUpload(
  { name, bytes, mapping }: StartUploadRequest,
  { datasets, jobs, transaction }: AccountContext,
): Promise<Dataset> {
  const room = await datasets.room();
  if (bytes > room) throw tooLarge(room);
  const record = datasets.draft({
    name,
    given_mapping: mapping ?? null,
    status: "uploading",
    due_at: Date.now() + PATIENCE_MS,
  });
  const file = fileOf({ ...record, bytes });
  transaction.add(datasets.insert(record));
  transaction.add(datasets.insertFile(record.id, file));
  await jobs.setAlarm();
  return { ...shownDataset(record), bytes, upload: { part_bytes: PART_BYTES, missing_parts: partsOf(file) } };
}

/** R2 is the record of which parts have come. */
export async function uploadOf(record: DatasetRecord, { env }: AccountParts): Promise<NonNullable<Dataset["upload"]>> {
  const file = fileOf(record);
  const stored = new Set<string>();
  let cursor: string | undefined;
  do {
    const page = await env.BLOBS.list({ prefix: file.blob, cursor });
    for (const { key } of page.objects) stored.add(key);
    cursor = page.truncated ? page.cursor : undefined;
  } while (cursor);
  return { part_bytes: PART_BYTES, missing_parts: partsOf(file).filter((part) => !stored.has(`${file.blob}/${part}`)) };
}

export async function storePart(
  request: Request,
  { datasets, env, inUrl, transaction }: AccountContext,
): Promise<UploadedPart> {
  datasets.use(inUrl.dataset_id ?? "", transaction);
  const record = await datasets.find(inUrl.dataset_id ?? "");
  if (record.status !== "uploading")
    throw wrongStatus("dataset", record.status, "Only an unfinished upload takes parts.");
  const file = fileOf(record);
  const part = /^\d{1,6}$/.test(inUrl.part ?? "") ? Number(inUrl.part) : Infinity;
  const bytes = Math.min(PART_BYTES, file.bytes - part * PART_BYTES);
  if (bytes <= 0) throw new RequestError("invalid_request", `The parts are 0 to ${partsOf(file).at(-1)}.`, "part");
  if (request.headers.get("content-length") !== `${bytes}`) {
    const message = `Part ${part} must have ${formatCount(bytes)} bytes, and a Content-Length that says so.`;
    throw new RequestError("invalid_request", message, "Content-Length");
  }
  await written(env.BLOBS.put(`${file.blob}/${part}`, request.body), "the part");
  return { part, bytes };
}

/** An upload that is complete already stays as it is. */
export async function completeUpload(context: AccountContext): Promise<Dataset> {
  const { datasets, jobs, transaction, inUrl } = context;
  const record = await datasets.find(inUrl.dataset_id ?? "");
  if (record.status !== "uploading") return shownDataset(record);
  const { missing_parts: missing } = await uploadOf(record, context);
  if (missing.length > 0) {
    const some = missing.slice(0, 10).join(", ") + (missing.length > 10 ? " and more" : "");
    throw wrongStatus("dataset", record.status, `Send its missing parts first: ${some}.`);
  }
  await jobs.wakeAfter(transaction, record.id);
  // It would replace bytes that have been read.
  if (datasets.isInUse(record.id)) throw wrongStatus("dataset", record.status, "A part is still arriving. Retry.");
  await written(datasets.update(record.id, "uploading", { status: "processing", due_at: Date.now() }), "the dataset");
  return shownDataset({ ...record, status: "processing" });
}
