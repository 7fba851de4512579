import { open, stat } from "node:fs/promises";
import { basename } from "node:path";
import { formatBytes, formatCount, LIMITS, MIB } from "../../shared/limits.ts";
import type { Dataset } from "../../shared/schemas/datasets.ts";
import type { Mapping } from "../../shared/schemas/mapping.ts";
import type { CreateOptions } from "./call-options.ts";
import { segment, withQuery } from "./paths.ts";
import { RewardlineError } from "./rewardline-error.ts";
import type { Transport } from "./transport.ts";

export interface UploadProgress {
  /** The dataset's. Keep it to pass as `resume`. */
  id: string;
  bytes: number;
  total_bytes: number;
}

export interface UploadOptions extends CreateOptions {
  /** By default the file's own. Its extension helps to tell JSON from CSV. */
  name?: string | undefined;
  mapping?: Mapping | undefined;
  /** The id of an unfinished upload of these very bytes. Only its missing parts are sent. */
  resume?: string | undefined;
  /** Called once the dataset has an id, and after each part. */
  onProgress?: ((progress: UploadProgress) => void) | undefined;
}

interface Source {
  bytes: number;
  read(start: number, end: number): Promise<Uint8Array>;
}

const ONE_REQUEST_BYTES = 8 * MIB;
/** While one part is stored, the next is on its way. */
const PARTS_IN_FLIGHT = 2;

export async function upload(
  transport: Transport,
  file: string | Uint8Array,
  options: UploadOptions,
): Promise<Dataset> {
  const { mapping, resume, onProgress, signal } = options;
  const source = typeof file === "string" ? await fileSource(file) : bytesSource(file);
  const { bytes } = source;
  const name = options.name ?? (typeof file === "string" ? basename(file) : "rows");
  if (bytes > LIMITS.datasetBytes) {
    const message = `${name} is over the limit of ${formatBytes(LIMITS.datasetBytes)}. Gzip it, or split it.`;
    throw new RewardlineError({ code: "limit_exceeded", message });
  }
  let dataset: Dataset;
  if (resume !== undefined) {
    dataset = await transport.send(`/v1/datasets/${segment(resume, "resume")}`, undefined, signal);
    if (dataset.bytes !== bytes) {
      const message = `resume: ${resume} is of ${formatCount(dataset.bytes)} bytes, and ${name} has ${formatCount(bytes)}. Upload it afresh.`;
      throw new RewardlineError({ code: "invalid_request", message, param: "resume" });
    }
  } else if (bytes <= ONE_REQUEST_BYTES) {
    const path = withQuery("/v1/datasets", { name, mapping: mapping && JSON.stringify(mapping) });
    dataset = await transport.post(path, await source.read(0, bytes), options);
  } else {
    const { id } = await transport.post<Dataset>(
      "/v1/datasets/uploads",
      JSON.stringify({ name, mapping, bytes }),
      options,
    );
    // An answer that was kept for an Idempotency-Key does not know of the parts sent since.
    dataset = await transport.send(`/v1/datasets/${id}`, undefined, signal);
  }
  if (!dataset.upload) {
    onProgress?.({ id: dataset.id, bytes, total_bytes: bytes });
    return dataset;
  }
  await sendParts(transport, source, dataset.id, dataset.upload, options);
  return transport.send(`/v1/datasets/${dataset.id}/complete`, undefined, signal, "POST");
}

async function sendParts(
  transport: Transport,
  source: Source,
  id: string,
  { part_bytes, missing_parts }: NonNullable<Dataset["upload"]>,
  { onProgress, signal }: UploadOptions,
): Promise<void> {
  const stop = new AbortController();
  const stopped = signal ? AbortSignal.any([signal, stop.signal]) : stop.signal;
  const endOf = (part: number): number => Math.min((part + 1) * part_bytes, source.bytes);
  let stored = missing_parts.reduce((left, part) => left - (endOf(part) - part * part_bytes), source.bytes);
  onProgress?.({ id, bytes: stored, total_bytes: source.bytes });
  const waiting = missing_parts.values();
  async function sender(): Promise<void> {
    for (const part of waiting) {
      const body = await source.read(part * part_bytes, endOf(part));
      await transport.post(`/v1/datasets/${id}/parts/${part}`, body, { signal: stopped });
      stored += body.length;
      onProgress?.({ id, bytes: stored, total_bytes: source.bytes });
    }
  }
  try {
    await Promise.all(Array.from({ length: PARTS_IN_FLIGHT }, sender));
  } finally {
    stop.abort();
  }
}

function bytesSource(bytes: Uint8Array): Source {
  return { bytes: bytes.length, read: async (start, end) => bytes.subarray(start, end) };
}

/** Each read checks that the file is as it was, so that no dataset is made of two versions. */
async function fileSource(path: string): Promise<Source> {
  const first = await stat(path);
  if (!first.isFile()) {
    const message = `${path} is not a regular file. Save the rows to one, and upload that.`;
    throw new RewardlineError({ code: "invalid_request", message });
  }
  async function read(start: number, end: number): Promise<Uint8Array> {
    const handle = await open(path);
    try {
      const { buffer, bytesRead } = await handle.read(Buffer.allocUnsafe(end - start), 0, end - start, start);
      const now = await handle.stat();
      if (bytesRead === end - start && now.size === first.size && now.mtimeMs === first.mtimeMs) return buffer;
      const message = `${path} changed while it was uploaded. Upload it afresh once it is finished.`;
      throw new RewardlineError({ code: "file_changed", message });
    } finally {
      await handle.close();
    }
  }
  return { bytes: first.size, read };
}
