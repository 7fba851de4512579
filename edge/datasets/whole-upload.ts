import { RequestError } from "../../shared/errors.ts";
import type { StoredFile } from "../../shared/file-protocol.ts";
import { parseJson } from "../../shared/json.ts";
import { MIB } from "../../shared/limits.ts";
import { uploadQuerySchema } from "../../shared/schemas/datasets.ts";
import { type Mapping, mappingSchema } from "../../shared/schemas/mapping.ts";
import { validate } from "../../shared/schemas/validate.ts";
import type { Timeouts } from "../../shared/timeouts.ts";
import { unlessStalled } from "../account/bodies.ts";
import { hexOf } from "../db/ids.ts";
import { written } from "../db/write.ts";
import { DAY_MS } from "../durations.ts";
import { fileBlobs } from "../jobs/blob-names.ts";
import type { Receiving } from "../routes/route.ts";
import { type DatasetRecord, tooLarge } from "./dataset-records.ts";

export interface Received {
  record: Omit<DatasetRecord, "sequence">;
  file: StoredFile;
}

const PART_BYTES = 4 * MIB;
const READ_BYTES = 2 ** 16;

/**
 * Stores a request's body, a part at a time, under a dataset that no one sees yet. Unless `use` makes it visible, it is
 * deleted: at once, or after a crash by the alarm.
 */
export async function withUpload<Done>(
  { request, inUrl, parts, signal }: Receiving,
  use: (received: Received, hash: string) => Promise<Done>,
): Promise<Done> {
  const { datasets, jobs, bodies, env } = parts;
  const { name = "upload", mapping } = validate(uploadQuerySchema, inUrl);
  const given_mapping = mapping === undefined ? null : mappingIn(mapping);
  const [declared, room] = [Number(request.headers.get("content-length") ?? Number.NaN), await datasets.room()];
  if (declared > room) throw tooLarge(room);
  const record = datasets.draft({ name, given_mapping, status: "receiving", due_at: Date.now() + DAY_MS });
  const file = { name, blob: `${fileBlobs(record.id)}upload`, bytes: 0, part_bytes: PART_BYTES };
  await jobs.setAlarm();
  await written(datasets.insert(record), "the dataset");

  const reader = request.body?.getReader({ mode: "byob" });
  const digest = new crypto.DigestStream("SHA-256");
  const hashing = digest.getWriter();
  async function storePart(): Promise<boolean> {
    const part = await readPart(reader, Math.min(PART_BYTES, declared - file.bytes || PART_BYTES), parts.timeouts);
    if (file.bytes + part.length > room) throw tooLarge(room);
    if (part.length === 0) return false;
    await hashing.write(part);
    await written(env.BLOBS.put(`${file.blob}/${file.bytes / PART_BYTES}`, part), "the file");
    file.bytes += part.length;
    return part.length === PART_BYTES;
  }
  try {
    while (await bodies.withFilePart(Math.min(PART_BYTES, declared || PART_BYTES), signal, storePart));
    if (file.bytes < declared)
      throw new RequestError("invalid_request", "The body stopped before its end. Send it again.");
    await hashing.close();
    return await use({ record, file }, hexOf(await digest.digest));
  } finally {
    reader?.releaseLock();
    await datasets.update(record.id, "receiving", { status: "deleting", due_at: Date.now() }).catch(() => {});
    await jobs.enqueue(record.id);
  }
}

async function readPart(
  reader: ReadableStreamBYOBReader | undefined,
  bytes: number,
  timeouts: Timeouts,
): Promise<Uint8Array> {
  const part = new Uint8Array(bytes);
  let filled = 0;
  while (reader && filled < bytes) {
    const wanted = Math.min(READ_BYTES, bytes - filled);
    const { value } = await unlessStalled(reader.readAtLeast(wanted, new Uint8Array(wanted)), timeouts);
    if (!value?.length) break;
    part.set(value, filled);
    filled += value.length;
  }
  return part.subarray(0, filled);
}

function mappingIn(text: string): Mapping {
  try {
    return validate(mappingSchema, parseJson(text));
  } catch (error) {
    throw error instanceof RequestError
      ? new RequestError("invalid_request", `mapping: ${error.message}`, "mapping")
      : error;
  }
}
