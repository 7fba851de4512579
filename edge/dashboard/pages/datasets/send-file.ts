import { formatBytes, LIMITS, MIB } from "../../../../shared/limits.ts";
import type { Dataset } from "../../../../shared/schemas/datasets.ts";
import { get, post } from "../../api/request.ts";

const ONE_REQUEST_BYTES = 8 * MIB;

/** The dataset that a large file's parts go to, so that trying again sends only those that are missing. */
const begun = new WeakMap<File, string>();

/** Resolves once the file is stored. It is read a part at a time, so its size costs the tab no memory. */
export async function sendFile(file: File, onProgress: (bytes: number) => void, signal: AbortSignal): Promise<Dataset> {
  const { name, size: bytes } = file;
  if (bytes > LIMITS.datasetBytes) {
    throw new Error(`${name} is over the limit of ${formatBytes(LIMITS.datasetBytes)}. Gzip it, or split it.`);
  }
  // Read first, since `fetch` reports a file that cannot be read as it does a lost connection.
  async function read(start: number, end: number): Promise<Blob> {
    try {
      return new Blob([await file.slice(start, end).arrayBuffer()]);
    } catch {
      throw new Error(`${name} cannot be read: it is a folder, or has changed since it was chosen. Choose it again.`);
    }
  }
  if (bytes <= ONE_REQUEST_BYTES)
    return post(`/v1/datasets?${new URLSearchParams({ name })}`, await read(0, bytes), signal);

  const id = begun.get(file) ?? (await post<Dataset>("/v1/datasets/uploads", { name, bytes }, signal)).id;
  begun.set(file, id);
  const dataset = await get<Dataset>(`/v1/datasets/${id}`, signal);
  if (!dataset.upload) return dataset;
  const { part_bytes, missing_parts } = dataset.upload;
  for (const part of missing_parts) {
    const start = part * part_bytes;
    onProgress(start);
    await post(`/v1/datasets/${id}/parts/${part}`, await read(start, start + part_bytes), signal);
  }
  onProgress(bytes);
  return post(`/v1/datasets/${id}/complete`, undefined, signal);
}
