import assert from "node:assert";
import type { BlockRange } from "../inference/protocol.ts";
import type { EngineModel } from "./model.ts";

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
  /** Logits that were read in this stretch, by position. */
  readouts: Map<number, Float32Array>;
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

  /** The longest cached prefix of `tokens` beyond `from`. It stops before any of `reads` that has no read-out. */
  match(from: Prefix, tokens: Int32Array, reads: number[]): Prefix {
    for (let prefix = from; ; ) {
      const child = prefix.children.get(tokens[prefix.length] ?? -1);
      if (!child) return prefix;
      const start = prefix.length;
      const end = reads.find((read) => read >= start && !child.readouts.has(read)) ?? tokens.length;
      const most = Math.min(child.tokens.length, end - start);
      let same = 0;
      while (same < most && child.tokens[same] === tokens[start + same]) same++;
      if (same === 0) return prefix;
      prefix = same < child.tokens.length ? this.#split(child, same) : child;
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
    for (const [position, logits] of tail.readouts) {
      if (position >= head.length) continue;
      head.readouts.set(position, logits);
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
