import { RequestError } from "../../shared/errors.ts";
import { MIB } from "../../shared/limits.ts";
import type { Completion } from "../../shared/schemas/group.ts";
import { written } from "../db/write.ts";
import { searchBlobs } from "../jobs/blob-names.ts";
import type { Place, StoredPrompt } from "./stored.ts";

const KEPT = { bytes: 8 * MIB, blobs: 1024 };

/** The prompts and candidates of an account's searches, in R2. A blob never changes, so the latest used are kept. */
export class SearchTexts {
  /** How many blobs have been fetched, since an invocation can make only so many calls. */
  fetches = 0;
  readonly #bucket: R2Bucket;
  readonly #kept = new Map<string, { bytes: number; items: StoredPrompt[] }>();
  #keptBytes = 0;

  constructor(bucket: R2Bucket) {
    this.#bucket = bucket;
  }

  /** Gives the blob's size. */
  async write(search: string, blob: string, items: Pick<StoredPrompt, "completions">[]): Promise<number> {
    const name = searchBlobs(search) + blob;
    const { size } = (await written(this.#bucket.put(name, JSON.stringify(items)), "the search's texts")) as R2Object;
    this.#keep(name, { bytes: size, items: items as StoredPrompt[] });
    return size;
  }

  async prompt(search: string, [blob, item]: Place): Promise<StoredPrompt> {
    const name = searchBlobs(search) + blob;
    const found = this.#kept.get(name) ?? (await this.#fetch(name));
    this.#keep(name, found);
    return found.items[item] as StoredPrompt;
  }

  async completions(search: string, place: Place, count: number): Promise<Completion[]> {
    return (await this.prompt(search, place)).completions.slice(place[2], place[2] + count);
  }

  async completion(search: string, place: Place): Promise<Completion> {
    return (await this.prompt(search, place)).completions[place[2]] as Completion;
  }

  forget(search: string): void {
    for (const name of this.#kept.keys()) if (name.startsWith(searchBlobs(search))) this.#drop(name);
  }

  async #fetch(name: string): Promise<{ bytes: number; items: StoredPrompt[] }> {
    this.fetches++;
    const blob = await this.#bucket.get(name);
    if (!blob) throw new RequestError("not_found", "The search's texts are no longer stored. Start a new search.");
    return { bytes: blob.size, items: await blob.json() };
  }

  #keep(name: string, entry: { bytes: number; items: StoredPrompt[] }): void {
    this.#drop(name);
    for (const oldName of this.#kept.keys()) {
      if (this.#keptBytes + entry.bytes <= KEPT.bytes && this.#kept.size < KEPT.blobs) break;
      this.#drop(oldName);
    }
    this.#kept.set(name, entry);
    this.#keptBytes += entry.bytes;
  }

  #drop(name: string): void {
    this.#keptBytes -= this.#kept.get(name)?.bytes ?? 0;
    this.#kept.delete(name);
  }
}
