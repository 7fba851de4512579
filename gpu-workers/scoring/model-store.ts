import { RequestError } from "../../shared/errors.ts";
import type { ModelSource } from "../../shared/model-name.ts";
import type { ScoreCall } from "../../shared/worker-protocol.ts";
import { type Checkpoint, readCheckpoint } from "../checkpoint/checkpoint.ts";
import { type CheckpointFiles, openFolder } from "../checkpoint/files.ts";
import type { Engine } from "../engine/engine.ts";
import { type EngineModel, engineModel } from "../engine/model.ts";
import type { Hub } from "../hub/hub.ts";
import { ModelText } from "../text/model-text.ts";

/** A checkpoint that has been checked, with its tokenizer ready. The engine loads its weights when they are needed. */
export interface OpenModel
  extends Pick<Checkpoint, "config" | "digest" | "maxTokens" | "vocabularySize" | "isEncoder" | "isUnchanged"> {
  revision: string | null;
  text: ModelText;
  engineModel: EngineModel;
}

/** Each holds a tokenizer, of up to about 100 MB. */
const MAX_OPEN_MODELS = 16;

export class ModelStore {
  readonly #hub: Hub;
  readonly #engine: Engine;
  /** By name and digest, least recently used first. */
  readonly #open = new Map<string, OpenModel>();
  readonly #opening = new Map<string, Promise<OpenModel>>();

  constructor(hub: Hub, engine: Engine) {
    this.#hub = hub;
    this.#engine = engine;
  }

  loadedDigests(): string[] {
    return [...this.#open.values()]
      .filter((model) => this.#engine.isLoaded(model.engineModel))
      .map(({ digest }) => digest);
  }

  /** The model as it is now, on the hub or in its folder. */
  async latest(source: ModelSource, acceptCached: boolean): Promise<OpenModel> {
    if (source.kind === "folder") return this.#read(source, await openFolder(source.name), null);
    const snapshot = await this.#hub.open(source.repository, source.revision).catch(async (error: unknown) => {
      const isUnreachable = error instanceof RequestError && error.code === "download_failed";
      const cached = acceptCached && isUnreachable && (await this.#hub.cached(source.repository, source.revision));
      if (!cached) throw error;
      return cached;
    });
    return this.#read(source, snapshot, snapshot.revision);
  }

  /** The model as the edge recorded it, or a refusal. */
  async pinned(call: Pick<ScoreCall, "source" | "pinned" | "may_download">): Promise<OpenModel> {
    const key = keyOf(call.source, call.pinned);
    const known = this.#open.get(key);
    if (known && (await known.isUnchanged())) {
      if (this.#open.get(key) === known && this.#open.delete(key)) this.#open.set(key, known);
      return known;
    }
    const openingKey = `${key} ${call.may_download}`;
    const opening = this.#opening.get(openingKey) ?? this.#reopen(call).finally(() => this.#opening.delete(openingKey));
    this.#opening.set(openingKey, opening);
    const model = await opening;
    if (model.digest !== call.pinned.digest) throw modelChanged(call.source.name);
    return model;
  }

  async #reopen({ source, pinned, may_download }: Parameters<ModelStore["pinned"]>[0]): Promise<OpenModel> {
    if (source.kind === "folder") return this.latest(source, false);
    const revision = pinned.revision ?? source.revision;
    const cached = await this.#hub.cached(source.repository, revision);
    // A snapshot that has lost files is refused or has another digest, and the hub can fill it in.
    const model = cached && (await this.#read(source, cached, revision).catch(() => undefined));
    if (model?.digest === pinned.digest) return model;
    if (may_download) return this.#read(source, await this.#hub.open(source.repository, revision), revision);
    const message = `The files of ${source.name} are no longer on the worker. The operator must use or pull it again.`;
    throw new RequestError("model_not_found", message);
  }

  async #read(source: ModelSource, files: CheckpointFiles, revision: string | null): Promise<OpenModel> {
    const checkpoint = await readCheckpoint(files);
    const { config, digest, maxTokens, vocabularySize, isEncoder, isUnchanged, program, size } = checkpoint;
    const key = keyOf(source, { revision, digest });
    const known = this.#open.get(key);
    if (known && (await known.isUnchanged())) return known;

    const model: OpenModel = {
      ...{ config, digest, maxTokens, vocabularySize, isEncoder, isUnchanged, revision },
      text: await ModelText.load(checkpoint.vocabulary, isEncoder),
      engineModel: engineModel(source.name, program, size, maxTokens),
    };
    // Earlier versions of the same model will not be asked for again.
    for (const [otherKey, other] of this.#open) {
      if (other.engineModel.name !== source.name && this.#open.size < MAX_OPEN_MODELS) continue;
      this.#open.delete(otherKey);
      this.#engine.retire(other.engineModel);
    }
    this.#open.set(key, model);
    return model;
  }
}

export function modelChanged(name: string): RequestError {
  const remedy = `Restore them, or run "rewardline models pull ${name}" to use them as they are now.`;
  return new RequestError("model_changed", `The files of ${name} have changed since its first use. ${remedy}`);
}

function keyOf(source: ModelSource, { revision, digest }: ScoreCall["pinned"]): string {
  return `${source.name} ${revision} ${digest}`;
}
