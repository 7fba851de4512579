import { createHash } from "node:crypto";
import { createReadStream } from "node:fs";
import { mkdir, open, rename, rm } from "node:fs/promises";
import { dirname } from "node:path";
import type { Response } from "undici";
import { codeOf, type ModelCache, sizeOf } from "./cache.ts";
import { discard, downloadFailed, type HubClient, interrupted, TransientError } from "./client.ts";

/** One file on its way into a snapshot. */
export interface Download {
  readonly model: string;
  readonly path: string;
  readonly url: URL;
  readonly target: string;
  readonly oid: string;
  readonly size: number;
  received_bytes: number;
}

/**
 * Makes `file.target` present. Callers that want the same blob take turns, so when one fails the next resumes
 * from where it stopped.
 */
export async function download(client: HubClient, cache: ModelCache, file: Download) {
  async function supply(): Promise<void> {
    if ((await sizeOf(file.target)) !== undefined) return;
    const blob = cache.blob(file.oid);
    const fresh = (await sizeOf(blob)) !== file.size;
    if (fresh) {
      const partial = cache.partial(file.oid);
      await mkdir(dirname(partial), { recursive: true });
      await completePartial(client, file, partial);
      await rename(partial, blob);
    }
    await cache.link(file.oid, file.target, fresh);
  }
  await cache.locked(file.oid, supply, () => observeProgress(cache, file));
  file.received_bytes = file.size;
}

/** Counts the bytes that an earlier run left, or that another caller is writing. */
export async function observeProgress(cache: ModelCache, file: Download): Promise<void> {
  const size = (await sizeOf(cache.partial(file.oid))) ?? (await sizeOf(cache.blob(file.oid))) ?? 0;
  file.received_bytes = size <= file.size ? size : 0;
}

async function completePartial(client: HubClient, file: Download, partial: string) {
  // Damage may lie in bytes left by an earlier run, which earns one more pass from nothing.
  const passes = (await sizeOf(partial)) ? 2 : 1;
  for (let pass = 0; pass < passes; pass++) {
    file.received_bytes = 0;
    const attempt = () => transfer(client, file, partial);
    try {
      await client.retry(file.model, attempt, () => file.received_bytes);
    } catch (error) {
      // Gives the space back, since everything else on a full disk is failing too.
      if (codeOf(error) === "ENOSPC") await rm(partial, { force: true });
      throw error;
    }
    if (await isIntact(file, partial)) return;
    await rm(partial, { force: true });
  }
  throw downloadFailed(file.model, `${file.path} does not match its size and checksum`);
}

async function transfer(client: HubClient, file: Download, partial: string): Promise<void> {
  const present = await sizeOf(partial);
  const offset = present !== undefined && present <= file.size ? present : 0;
  file.received_bytes = offset;
  if (present === file.size) return;

  const response = await client.get(file.model, file.url, offset);
  try {
    // A server may ignore Range and send the whole file.
    const resumed = response.status !== 200;
    if (resumed && !response.headers.get("content-range")?.startsWith(`bytes ${offset}-`)) {
      await rm(partial, { force: true });
      throw new TransientError(`the hub could not resume ${file.path}`);
    }
    if (!resumed) file.received_bytes = 0;
    const output = await open(partial, resumed ? "a" : "w");
    try {
      for await (const chunk of chunksOf(response)) {
        // Unlike write, writeFile does not report a short write as a success.
        await output.writeFile(chunk);
        // An endless body must not fill the disk. The check that follows rejects the excess.
        if (file.received_bytes + chunk.length > file.size) return;
        file.received_bytes += chunk.length;
      }
      // Some file systems report a full disk only now.
      await output.sync();
    } finally {
      await output.close();
    }
  } finally {
    await discard(response);
  }
  if (file.received_bytes < file.size) throw new TransientError(`${file.path} ended early`);
}

/** Marks a failed read as transient, and leaves the failed writes of the loop that uses it alone. */
async function* chunksOf(response: Response): AsyncGenerator<Uint8Array> {
  try {
    for await (const chunk of response.body ?? []) yield chunk;
  } catch (error) {
    interrupted(error);
  }
}

/** Reads the file back, so that the checksum covers resumed bytes and what the disk really holds. */
async function isIntact(file: Download, partial: string): Promise<boolean> {
  if ((await sizeOf(partial)) !== file.size) return false;
  const hash = file.oid.length === 64 ? createHash("sha256") : createHash("sha1").update(`blob ${file.size}\0`);
  for await (const chunk of createReadStream(partial, { highWaterMark: 1 << 20 })) hash.update(chunk);
  return hash.digest("hex") === file.oid;
}
