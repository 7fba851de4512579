import { failedResult, RequestError, ResultError } from "../../shared/errors.ts";
import { formatCount } from "../../shared/limits.ts";
import type { Result } from "../../shared/schemas/score.ts";
import type { Answers, CountCall } from "../../shared/worker-protocol.ts";
import { digestOf } from "../checkpoint/digest.ts";
import { type CheckpointFiles, openFolder } from "../checkpoint/files.ts";
import type { Turns } from "../fairness/turns.ts";
import type { Hub } from "../hub/hub.ts";
import type { BucketCheckpoints } from "../s3/checkpoints.ts";
import { Tokenizer } from "./tokenizer.ts";
import { textFilesOf } from "./tokenizer-files.ts";
import { tryText } from "./trial.ts";
import { readVocabulary } from "./vocabulary.ts";

type Files = CheckpointFiles & { revision: string | null };
type Digested = Files & { digest: string };

interface Opened {
  tokenizer: Tokenizer;
  revision: string | null;
  digest: string;
}

/** Tokenizing takes hundreds of bytes a character. */
const MAX_CHARACTERS = 2 ** 20;
const TOO_LONG = `The text has over ${formatCount(MAX_CHARACTERS)} characters. Send its "token_count".`;
const MAX_OPEN = 4;

/** Counts tokens as a policy would, from its tokenizer's files alone. */
export class TokenCounter {
  readonly #hub: Hub;
  readonly #buckets: BucketCheckpoints;
  readonly #tokenizing: Turns;
  /** By digest, oldest first. */
  readonly #open = new Map<string, Promise<Opened>>();

  constructor(hub: Hub, buckets: BucketCheckpoints, tokenizing: Turns) {
    this.#tokenizing = tokenizing;
    this.#hub = hub;
    this.#buckets = buckets;
  }

  async count(call: CountCall, signal: AbortSignal): Promise<Answers["count"]> {
    const { tokenizer, revision, digest } = await this.#opened(call);
    const idsOf = (text: string): Promise<number[]> =>
      this.#tokenizing.during(call.account ?? "", signal, () => tokenizer.ids(tokenizer.trust(text)));
    const results: Result[] = [];
    for (const text of call.texts) {
      signal.throwIfAborted();
      if (text.length <= MAX_CHARACTERS) results.push({ score: (await idsOf(text)).length, error: null });
      else results.push(failedResult(new ResultError("input_too_long", TOO_LONG)));
    }
    return { revision, digest, results };
  }

  async #opened(call: CountCall): Promise<Opened> {
    const { pinned } = call;
    const opening = (pinned && this.#open.get(pinned.digest)) ?? this.#read(call);
    if (pinned) this.#open.set(pinned.digest, opening);
    const opened = await opening.catch((error: unknown) => {
      if (pinned) this.#open.delete(pinned.digest);
      throw error;
    });
    this.#open.set(opened.digest, opening);
    for (const key of [...this.#open.keys()].slice(0, -MAX_OPEN)) this.#open.delete(key);
    return opened;
  }

  async #read(call: CountCall): Promise<Opened> {
    const { revision, digest, ...checkpoint } = (await this.#cached(call)) ?? (await digested(await this.#files(call)));
    if (call.pinned && digest !== call.pinned.digest) {
      throw new RequestError(
        "model_changed",
        `The files of the tokenizer ${call.source.name} have changed since its first use. Restore them.`,
      );
    }
    const known = !call.pinned && (await this.#open.get(digest));
    if (known) return { ...known, revision };
    await tryText({ folder: checkpoint.folder, files: checkpoint.files, description: {} });
    return { tokenizer: new Tokenizer((await readVocabulary(checkpoint)).definition, ""), revision, digest };
  }

  /** Undefined also when the snapshot has lost files, which the hub can fill in. */
  async #cached({ source, pinned }: CountCall): Promise<Digested | undefined> {
    if (source.kind !== "hub" || !pinned?.revision) return undefined;
    const snapshot = await this.#hub.cached(source.repository, pinned.revision);
    const files = snapshot && (await digested(snapshot).catch(() => undefined));
    return files?.digest === pinned.digest ? files : undefined;
  }

  async #files({ source, bucket, pinned, may_download }: CountCall): Promise<Files> {
    if (source.kind === "folder") return { ...(await openFolder(source.name)), revision: null };
    if (source.kind === "s3") return this.#buckets.open(source, bucket);
    if (may_download) return this.#hub.open(source.repository, pinned?.revision ?? source.revision);
    throw new RequestError(
      "model_not_found",
      `The files of ${source.name} are no longer on the worker. The operator must use it again.`,
    );
  }
}

async function digested(all: Files): Promise<Digested> {
  // A chat template plays no part in a count, and need not be one that works here.
  const files = all.files.includes("tokenizer.json") ? ["tokenizer.json"] : textFilesOf(all);
  await all.fetch(files);
  return { ...all, files, digest: await digestOf(all.folder, files) };
}
