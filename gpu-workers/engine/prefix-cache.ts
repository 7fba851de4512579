import assert from "node:assert";
import type { BlockRange } from "../inference/protocol.ts";
import type { EngineModel } from "./model.ts";
import type { Task } from "./task-queue.ts";

/** A stretch of tokens whose keys and values an inference process holds. It stands for the prefix that it ends. */
export interface Prefix {
  model: EngineModel;
  parent: Prefix | undefined;
  /** By their first token. */
  children: Map<number, Prefix>;
  tokens: Int32Array;
  range: BlockRange;
  /** The length of the whole prefix. */
  length: number;
  /** The logits that were last read at each position of this stretch, with the tokens that were asked about. */
  readouts: Map<number, { asked: string; logits: Float32Array }>;
}

export interface Eviction {
  model: EngineModel;
  block: number;
  /** How many of the block's rows are still wanted. */
  rows: number;
}

/** A radix tree over token ids for each model and account, under one count of bytes. It holds no tensors itself. */
export class PrefixCache {
  readonly #roots = new Map<EngineModel, Map<string, Prefix>>();
  /** Least recently used first. */
  readonly #stretches = new Set<Prefix>();
  #bytes = 0;

  root(model: EngineModel, account: string | null): Prefix {
    const empty = stretch(model, undefined, new Int32Array(), { block: 0, start: 0, end: 0 });
    if (account === null) return empty;
    const roots = this.#roots.get(model) ?? new Map<string, Prefix>();
    const root = roots.get(account) ?? empty;
    this.#roots.set(model, roots.set(account, root));
    return root;
  }

  /**
   * The longest cached prefix of a task's tokens beyond `from`. On the way the cache gets the read-outs that the task
   * has, and the task those that it lacks. It stops before a read that neither has.
   */
  match(from: Prefix, { tokens, reads, asked, logits }: Task): Prefix {
    let read = reads.findIndex((position) => position >= from.length);
    function exchange(child: Prefix, position: number): boolean {
      const wanted = `${asked?.[read]}`;
      const cached = child.readouts.get(position);
      const known = logits[read] ?? (cached?.asked === wanted ? cached.logits : undefined);
      if (!known) return false;
      child.readouts.set(position, { asked: wanted, logits: known });
      logits[read++] = known;
      return true;
    }
    for (let prefix = from; ; ) {
      const child = prefix.children.get(tokens[prefix.length] ?? -1);
      if (!child) return prefix;
      let end = prefix.length;
      while (end < child.length && child.tokens[end - prefix.length] === tokens[end]) {
        if (reads[read] === end && !exchange(child, end)) break;
        end++;
      }
      if (end === prefix.length) return prefix;
      prefix = end < child.length ? this.#split(child, end - prefix.length) : child;
    }
  }

  extend(parent: Prefix, tokens: Int32Array, block: number): Prefix {
    assert(!parent.children.has(tokens[0] ?? -1), "this stretch is already cached");
    return this.#add(stretch(parent.model, parent, tokens, { block, start: 0, end: tokens.length }));
  }

  /** Marks a prefix as just used, its start last, so that endings are evicted before the prompts that they share. */
  touch(prefix: Prefix): void {
    for (const part of pathTo(prefix).reverse()) {
      this.#stretches.delete(part);
      this.#stretches.add(part);
    }
  }

  /** Drops the least recently used endings until at most `bytes` are left, or only `kept` and what leads to them. */
  evict(bytes: number, kept: Set<Prefix>): Eviction[] {
    const evictions: Eviction[] = [];
    for (let before = -1; evictions.length > before; ) {
      before = evictions.length;
      for (const prefix of this.#stretches) {
        if (this.#bytes <= bytes) return evictions;
        if (prefix.children.size > 0 || kept.has(prefix)) continue;
        this.#remove(prefix);
        evictions.push({ model: prefix.model, block: prefix.range.block, rows: prefix.range.start });
      }
    }
    return evictions;
  }

  /** Forgets what a model's process held. */
  clear(model: EngineModel): void {
    for (const prefix of this.#stretches) if (prefix.model === model) this.#remove(prefix);
    this.#roots.delete(model);
  }

  /** The given stretch keeps its end, so that those who hold it still hold the same prefix. */
  #split(tail: Prefix, headTokens: number): Prefix {
    const { model, parent, tokens, range } = tail;
    const cut = range.start + headTokens;
    const head = this.#add(stretch(model, parent, tokens.slice(0, headTokens), { ...range, end: cut }));
    this.#bytes -= headTokens * model.tokenBytes;
    Object.assign(tail, { parent: head, tokens: tokens.slice(headTokens), range: { ...range, start: cut } });
    head.children.set(tail.tokens[0] ?? -1, tail);
    for (const [position, readout] of tail.readouts) {
      if (position >= head.length) continue;
      head.readouts.set(position, readout);
      tail.readouts.delete(position);
    }
    return head;
  }

  #add(prefix: Prefix): Prefix {
    prefix.parent?.children.set(prefix.tokens[0] ?? -1, prefix);
    this.#stretches.add(prefix);
    this.#bytes += bytesOf(prefix);
    return prefix;
  }

  #remove(prefix: Prefix): void {
    prefix.parent?.children.delete(prefix.tokens[0] ?? -1);
    this.#stretches.delete(prefix);
    this.#bytes -= bytesOf(prefix);
  }
}

/** The stretches that make up a prefix, from its start. */
export function pathTo(prefix: Prefix): Prefix[] {
  const path: Prefix[] = [];
  for (let part = prefix; part.parent; part = part.parent) path.push(part);
  return path.reverse();
}

function stretch(model: EngineModel, parent: Prefix | undefined, tokens: Int32Array, range: BlockRange): Prefix {
  const length = (parent?.length ?? 0) + tokens.length;
  return { model, parent, children: new Map(), tokens, range, length, readouts: new Map() };
}

function bytesOf({ model, tokens }: Prefix): number {
  return model.stretchBytes + tokens.length * model.tokenBytes;
}
