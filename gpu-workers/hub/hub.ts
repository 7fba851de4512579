import { join } from "node:path";
import { RequestError } from "../../shared/errors.ts";
import type { Download as DownloadProgress } from "../../shared/schemas/models.ts";
import { codeOf, ModelCache, sizeOf } from "./cache.ts";
import { DEFAULT_PATIENCE, HubClient, notFound, type Patience } from "./client.ts";
import { type Download, download, observeProgress } from "./download.ts";
import { listFiles, type RemoteFile, resolveRevision } from "./listing.ts";
import { checkModel, checkPath, checkRevision } from "./names.ts";
import { type Environment, readHubSettings } from "./settings.ts";

export interface Snapshot {
  /** The 40-hex commit. */
  revision: string;
  folder: string;
  /** Repo-relative paths: all that exist at this commit, or, when opened from the cache, those that it holds. */
  files: readonly string[];
  /** Makes these present in `folder`, with no network for those already there. */
  fetch(paths: readonly string[]): Promise<void>;
}

/** Models from the Hugging Face hub, kept in the cache that huggingface_hub uses. */
export class Hub {
  readonly #isOffline: boolean;
  readonly #cache: string;
  readonly #client: HubClient;
  readonly #running = new Set<readonly Download[]>();

  constructor(env: Environment = process.env, patience: Patience = DEFAULT_PATIENCE) {
    const settings = readHubSettings(env);
    this.#isOffline = settings.offline;
    this.#cache = settings.cache;
    this.#client = new HubClient(settings, patience);
  }

  /** Asks the hub what a branch, tag or commit is now. With HF_HUB_OFFLINE it asks the cache instead. */
  open(model: string, revision: string): Promise<Snapshot> {
    return withCodedErrors(model, async () => {
      if (this.#isOffline) {
        const snapshot = await this.cached(model, revision);
        if (!snapshot) throw this.#notCached(`${model} at ${revision}`);
        return snapshot;
      }
      const cache = this.#cacheOf(model, revision);
      const commit = await resolveRevision(this.#client, model, revision);
      const listing = await listFiles(this.#client, model, commit);
      await cache.record(revision, commit);
      return snapshotOf(model, cache, commit, [...listing.keys()].sort(), (missing) => {
        const files = missing.map((path) => this.#plan(model, cache, commit, path, listing.get(path)));
        return this.#downloadAll(cache, files);
      });
    });
  }

  /** The snapshot as the cache has it, never touching the network. */
  cached(model: string, revision: string): Promise<Snapshot | undefined> {
    return withCodedErrors(model, async () => {
      const cache = this.#cacheOf(model, revision);
      const commit = await cache.commitOf(revision);
      const files = commit ? await cache.files(commit) : [];
      if (!commit || files.length === 0) return undefined;
      return snapshotOf(model, cache, commit, files, async (missing) => {
        throw this.#notCached(`${missing.join(", ")} of ${model}`);
      });
    });
  }

  /** Downloads under way, one entry a model. A blob that two calls want counts once. */
  progress(): DownloadProgress[] {
    const blobs = new Map<string, Download>();
    for (const file of [...this.#running].flat()) {
      const key = `${file.model}@${file.oid}`;
      if (file.received_bytes >= (blobs.get(key)?.received_bytes ?? 0)) blobs.set(key, file);
    }
    const models = new Map<string, DownloadProgress>();
    for (const { model, received_bytes, size } of blobs.values()) {
      const sum = models.get(model) ?? { model, received_bytes: 0, total_bytes: 0 };
      sum.received_bytes += received_bytes;
      sum.total_bytes += size;
      models.set(model, sum);
    }
    return [...models.values()];
  }

  #cacheOf(model: string, revision: string): ModelCache {
    checkModel(model);
    checkRevision(revision);
    return new ModelCache(this.#cache, model);
  }

  #plan(model: string, cache: ModelCache, commit: string, path: string, file: RemoteFile | undefined): Download {
    if (!file) throw new RequestError("model_not_found", `${model} has no file ${path} at ${commit}.`);
    if (!file.oid) throw notFound(model, "it is gated");
    const url = this.#client.url(
      model,
      `/${model}/resolve/${commit}/${path.split("/").map(encodeURIComponent).join("/")}`,
    );
    const target = join(cache.snapshot(commit), path);
    return { model, path, url, target, oid: file.oid, size: file.size, received_bytes: 0 };
  }

  async #downloadAll(cache: ModelCache, files: readonly Download[]): Promise<void> {
    await Promise.all(files.map((file) => observeProgress(cache, file)));
    this.#running.add(files);
    try {
      for (const file of files) await download(this.#client, cache, file);
    } finally {
      this.#running.delete(files);
    }
  }

  #notCached(what: string): RequestError {
    const remedy = this.#isOffline ? ", and HF_HUB_OFFLINE forbids a download. Unset it, or fill the cache first" : "";
    return new RequestError("model_not_found", `The Hugging Face cache does not have ${what}${remedy}.`);
  }
}

function snapshotOf(model: string, cache: ModelCache, commit: string, files: string[], supply: Snapshot["fetch"]) {
  const folder = cache.snapshot(commit);
  const fetch: Snapshot["fetch"] = (paths) =>
    withCodedErrors(model, async () => {
      const missing = [];
      for (const path of new Set(paths)) {
        checkPath(model, path);
        if ((await sizeOf(join(folder, path))) === undefined) missing.push(path);
      }
      if (missing.length > 0) await supply(missing);
    });
  return { revision: commit, folder, files, fetch };
}

async function withCodedErrors<T>(model: string, work: () => Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (error) {
    // Network errors are coded by now, so an errno is the file system's. Anything else is a bug and stays as it is.
    if (!/^E[A-Z]+$/.test(codeOf(error))) throw error;
    const remedy = "Check its free space and permissions, or set HF_HOME to another folder.";
    throw new RequestError(
      "storage_failed",
      `The Hugging Face cache failed for ${model} (${codeOf(error)}). ${remedy}`,
    );
  }
}
