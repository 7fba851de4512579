import { mkdir, rename, rm, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { RequestError } from "../../shared/errors.ts";
import type { S3Source } from "../../shared/model-name.ts";
import type { OpenBucket } from "../../shared/schemas/buckets.ts";
import type { Download } from "../../shared/schemas/models.ts";
import { sha256 } from "../checkpoint/digest.ts";
import type { CheckpointFiles } from "../checkpoint/files.ts";
import { codeOf, ModelCache, sizeOf } from "../hub/cache.ts";
import { staysInside } from "../hub/names.ts";
import { type Environment, readHubSettings } from "../hub/settings.ts";
import { overlapped } from "../overlapped.ts";
import { type Connection, connected } from "./connection.ts";
import { asFolder, listObjects, partNumbers, readPart, type S3Object } from "./objects.ts";

/** A prefix has no history, so it has no revision: its digest alone pins it. */
export interface BucketSnapshot extends CheckpointFiles {
  revision: null;
  /** Lets `cached` find these files by the digest that they turned out to have. */
  remember(digest: string): Promise<void>;
}

/** Checkpoints in the operator's buckets. Their cache is laid out as the hub's, with a listing for a commit. */
export class BucketCheckpoints {
  readonly #cache: string;
  readonly #allowsPrivate: boolean;
  readonly #running = new Set<Download>();

  constructor(allowsPrivate: boolean, env: Environment = process.env) {
    this.#cache = join(readHubSettings(env).assets, "rewardline");
    this.#allowsPrivate = allowsPrivate;
  }

  /** The prefix as it is now. */
  async open(source: S3Source, bucket: OpenBucket | undefined): Promise<BucketSnapshot> {
    if (!bucket) {
      const remedy = 'Add its bucket again with "rewardline buckets add".';
      throw new RequestError("bucket_refused", `The files of ${source.name} are not on the worker. ${remedy}`);
    }
    const objects = await connected(bucket, this.#allowsPrivate, (connection) => listFiles(connection, source));
    const files = [...objects.keys()].sort();
    const commit = idOf(files.map((path) => [bucket.endpoint, objects.get(path)]));
    const cache = this.#cacheOf(source);
    const folder = cache.snapshot(commit);

    const fetch = async (paths: readonly string[]): Promise<void> => {
      const missing = new Map<string, S3Object>();
      for (const path of paths) {
        const object = objects.get(path);
        if (!object) throw new RequestError("model_not_found", `${source.name} has no file ${path}.`);
        if ((await sizeOf(join(folder, path))) === undefined) missing.set(join(folder, path), object);
      }
      if (missing.size === 0) return;
      await connected(bucket, this.#allowsPrivate, (connection) => this.#download(connection, source, missing));
    };
    return {
      revision: null,
      folder,
      files,
      fetch: (paths) => storing(source, fetch(paths)),
      remember: (digest) => storing(source, cache.record(digest, commit)),
    };
  }

  /** The files that once had this digest, with no network. */
  async cached(source: S3Source, digest: string): Promise<(CheckpointFiles & { revision: null }) | undefined> {
    const cache = this.#cacheOf(source);
    const commit = await storing(source, cache.commitOf(digest));
    const files = commit ? await storing(source, cache.files(commit)) : [];
    if (!commit || files.length === 0) return undefined;
    return {
      revision: null,
      folder: cache.snapshot(commit),
      files,
      async fetch(paths) {
        const lost = paths.find((path) => !files.includes(path));
        if (lost) throw new RequestError("model_not_found", `The worker's cache has lost ${lost} of ${source.name}.`);
      },
    };
  }

  progress(): Download[] {
    return [...this.#running];
  }

  #cacheOf({ name }: S3Source): ModelCache {
    // A path can reach an account in a message, so it does not spell the URL.
    return new ModelCache(this.#cache, `s3/${idOf(name)}`);
  }

  async #download(connection: Connection, source: S3Source, byTarget: Map<string, S3Object>): Promise<void> {
    const cache = this.#cacheOf(source);
    const total_bytes = [...byTarget.values()].reduce((sum, { bytes }) => sum + bytes, 0);
    const progress = { model: source.name, received_bytes: 0, total_bytes };
    this.#running.add(progress);
    try {
      for (const [target, object] of byTarget) {
        const id = idOf([connection.bucket.endpoint, object]);
        const received = progress.received_bytes + object.bytes;
        const supply = async (): Promise<void> => {
          if ((await sizeOf(target)) !== undefined) return;
          const isFresh = (await sizeOf(cache.blob(id))) !== object.bytes;
          if (isFresh) await save(partsOf(connection, object, progress), cache.partial(id), cache.blob(id));
          await cache.link(id, target, isFresh);
        };
        await cache.locked(id, supply);
        progress.received_bytes = received;
      }
    } finally {
      this.#running.delete(progress);
    }
  }
}

/** By path. A key that could not be a path inside the cache is no file of a checkpoint. */
async function listFiles(connection: Connection, source: S3Source): Promise<Map<string, S3Object>> {
  const prefix = asFolder(source.prefix);
  const objects = new Map<string, S3Object>();
  for await (const object of listObjects(connection, prefix)) {
    const path = object.key.slice(prefix.length);
    if (staysInside(path)) objects.set(path, object);
  }
  if (objects.size > 0) return objects;
  const message = `There is nothing under ${source.name}. Name the prefix that holds the checkpoint's config.json.`;
  throw new RequestError("model_not_found", message);
}

async function* partsOf(connection: Connection, object: S3Object, progress: Download): AsyncGenerator<Uint8Array> {
  for await (const bytes of overlapped(partNumbers(object), (part) => readPart(connection, object, part))) {
    progress.received_bytes += bytes.length;
    yield bytes;
  }
}

async function save(parts: AsyncIterable<Uint8Array>, partial: string, blob: string): Promise<void> {
  await mkdir(dirname(partial), { recursive: true });
  try {
    await writeFile(partial, parts, { flush: true });
    await rename(partial, blob);
  } finally {
    await rm(partial, { force: true });
  }
}

/** Of a commit's length. A blob with a name of 64 digits would be taken to be named by its content. */
function idOf(value: unknown): string {
  return sha256(JSON.stringify(value)).slice(0, 40);
}

function storing<Value>({ name }: S3Source, work: Promise<Value>): Promise<Value> {
  return work.catch((error: unknown) => {
    if (!/^E[A-Z]+$/.test(codeOf(error))) throw error;
    const remedy = "Check its free space and permissions, or set HF_HOME to another folder.";
    throw new RequestError("storage_failed", `The worker's cache failed for ${name} (${codeOf(error)}). ${remedy}`);
  });
}
