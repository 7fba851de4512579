import { RequestError } from "../../shared/errors.ts";
import type { ModelSource, S3Source } from "../../shared/model-name.ts";
import type { InspectCall, PinnedModel, ResolveCall } from "../../shared/worker-protocol.ts";
import { type CheckpointFiles, openFolder } from "../checkpoint/files.ts";
import type { Engine } from "../engine/engine.ts";
import { engineModel } from "../engine/model.ts";
import type { Device } from "../graph/target.ts";
import type { Hub } from "../hub/hub.ts";
import type { BucketCheckpoints } from "../s3/checkpoints.ts";
import { everyEngineModel, type OpenModel, type OpenOptions, openModel } from "./open-model.ts";

type Snapshot = CheckpointFiles & { revision: string | null };
type Description = PinnedModel["description"];
type ReadOptions = OpenOptions & { description: Description };

/** Each holds a tokenizer, of up to about 100 MB. */
const MAX_OPEN_MODELS = 16;

export class ModelStore {
  readonly #hub: Hub;
  readonly #buckets: BucketCheckpoints;
  readonly #engine: Engine;
  readonly #device: Device;
  /** By name, digest and description, least recently used first. */
  readonly #open = new Map<string, OpenModel>();
  readonly #opening = new Map<string, Promise<OpenModel>>();

  constructor(hub: Hub, buckets: BucketCheckpoints, engine: Engine, device: Device) {
    this.#hub = hub;
    this.#buckets = buckets;
    this.#engine = engine;
    this.#device = device;
  }

  loadedDigests(): string[] {
    return [...this.#open.values()]
      .filter((model) => everyEngineModel(model).some((each) => this.#engine.isLoaded(each)))
      .map(({ digest }) => digest);
  }

  /** The model as it is now, on the hub, in its bucket or in its folder. */
  async latest({ source, bucket, description, purpose, accept_cached }: ResolveCall): Promise<OpenModel> {
    // A folder costs no download, so its tensors can be looked at for a head first.
    const needsRewardHead = purpose === "reward" && source.kind !== "folder";
    if (source.kind === "s3") return this.#fetch(source, bucket, { description, needsRewardHead });
    return this.#read(source, await this.#latestFiles(source, accept_cached), { description, needsRewardHead });
  }

  /** The model as the edge recorded it, or a refusal. */
  async pinned(pinned: PinnedModel, mayDownload: boolean): Promise<OpenModel> {
    const key = keyOf(pinned.source, pinned, pinned.description);
    const known = this.#open.get(key);
    if (known && (await known.isUnchanged())) {
      if (this.#open.get(key) === known && this.#open.delete(key)) this.#open.set(key, known);
      return known;
    }
    const openingKey = `${key} ${mayDownload}`;
    const opening =
      this.#opening.get(openingKey) ??
      this.#reopen(pinned, mayDownload).finally(() => this.#opening.delete(openingKey));
    this.#opening.set(openingKey, opening);
    const model = await opening;
    if (model.digest !== pinned.digest) throw modelChanged(pinned.source.name);
    return model;
  }

  /** A model to look at. It is not kept, and need not fit in memory. */
  async inspected({ source, bucket, revision, description }: InspectCall): Promise<OpenModel> {
    const files = await (source.kind === "s3"
      ? this.#buckets.open(source, bucket)
      : this.#latestFiles(source.kind === "hub" && revision ? { ...source, revision } : source, true));
    return openModel(source.name, files.revision, files, { name: nameOf(source), description, device: this.#device });
  }

  async #latestFiles(source: Exclude<ModelSource, S3Source>, acceptCached: boolean): Promise<Snapshot> {
    if (source.kind === "folder") return { ...(await openFolder(source.name)), revision: null };
    return this.#hub.open(source.repository, source.revision).catch(async (error: unknown) => {
      const isUnreachable = error instanceof RequestError && error.code === "download_failed";
      const cached = acceptCached && isUnreachable && (await this.#hub.cached(source.repository, source.revision));
      if (!cached) throw error;
      return cached;
    });
  }

  async #fetch(source: S3Source, bucket: PinnedModel["bucket"], options: ReadOptions): Promise<OpenModel> {
    const files = await this.#buckets.open(source, bucket);
    const model = await this.#read(source, files, options);
    await files.remember(model.digest);
    return model;
  }

  async #reopen({ source, description, ...pinned }: PinnedModel, mayDownload: boolean): Promise<OpenModel> {
    const options = { description, provenDigest: pinned.digest };
    const read = (files: Snapshot): Promise<OpenModel> => this.#read(source, files, options);
    if (source.kind === "s3") {
      const cached = await this.#buckets.cached(source, pinned.digest);
      const model = cached && (await read(cached).catch(() => undefined));
      // An account's call may fetch it too, since only an offer of the operator's can lead here.
      return model?.digest === pinned.digest ? model : this.#fetch(source, pinned.bucket, options);
    }
    if (source.kind === "folder") return read(await this.#latestFiles(source, false));
    const revision = pinned.revision ?? source.revision;
    const cached = await this.#hub.cached(source.repository, revision);
    // A snapshot that has lost files is refused or has another digest, and the hub can fill it in.
    const model = cached && (await read(cached).catch(() => undefined));
    if (model?.digest === pinned.digest) return model;
    if (mayDownload) return read(await this.#hub.open(source.repository, revision));
    const message = `The files of ${source.name} are no longer on the worker. The operator must use or pull it again.`;
    throw new RequestError("model_not_found", message);
  }

  async #read(source: ModelSource, files: Snapshot, options: ReadOptions): Promise<OpenModel> {
    const model = await openModel(source.name, files.revision, files, {
      ...options,
      name: nameOf(source),
      device: this.#device,
      admit: ({ program, size, maxTokens }) =>
        this.#engine.refuseTooLarge(engineModel(source.name, program, size, maxTokens)),
    });
    const key = keyOf(source, model, options.description);
    const known = this.#open.get(key);
    if (known && (await known.isUnchanged())) return known;

    // Earlier versions of the same model will not be asked for again.
    for (const [otherKey, other] of this.#open) {
      if (other.name !== source.name && this.#open.size < MAX_OPEN_MODELS) continue;
      this.#open.delete(otherKey);
      for (const each of everyEngineModel(other)) this.#engine.retire(each);
    }
    this.#open.set(key, model);
    return model;
  }
}

export function modelChanged(name: string): RequestError {
  const remedy = `Restore them, or run "rewardline models pull ${name}" to use them as they are now.`;
  return new RequestError("model_changed", `The files of ${name} have changed since its first use. ${remedy}`);
}

function nameOf(source: ModelSource): string {
  return source.kind === "hub" ? source.repository : source.name;
}

function keyOf(
  source: ModelSource,
  version: Pick<PinnedModel, "revision" | "digest">,
  description: Description,
): string {
  return JSON.stringify([source.name, version.revision, version.digest, description]);
}
