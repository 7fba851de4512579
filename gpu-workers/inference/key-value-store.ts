import assert from "node:assert";
import type { BlockRange, Release } from "./protocol.ts";

/** Holds cached keys and values, and lays out those that a run needs as one tensor for each layer's key and value. */
export class KeyValueStore {
  readonly #widths: number[];
  readonly #blocks = new Map<number, Float32Array[]>();
  #past: Float32Array[] = [];
  #capacity = -1;
  /** What `#past` holds. Runs in a row mostly start with the same prompt, which is then not copied again. */
  #laidOut: BlockRange[] = [];
  #garbageBytes = 0;

  constructor(widths: number[]) {
    this.#widths = widths;
  }

  /** Keeps rows `start` up to `end` of a run's new keys and values. */
  keep(block: number, tensors: Float32Array[], start: number, end: number): void {
    this.#blocks.set(block, this.#copyRows(tensors, start, end));
  }

  layOut(ranges: BlockRange[], capacity: number): Float32Array[] {
    if (capacity > this.#capacity) this.#allocate(capacity);
    let row = 0;
    let isInPlace = true;
    for (const [index, { block, start, end }] of ranges.entries()) {
      const previous = this.#laidOut[index];
      isInPlace &&= previous?.block === block && previous.start === start && previous.end === end;
      if (!isInPlace) {
        const tensors = this.#block(block);
        for (const [tensor, width] of this.#widths.entries()) {
          this.#past[tensor]?.set(tensors[tensor]?.subarray(start * width, end * width) ?? [], row * width);
        }
      }
      row += end - start;
    }
    this.#laidOut = ranges;
    return this.#past.map((tensor, index) => tensor.subarray(0, row * (this.#widths[index] ?? 0)));
  }

  release({ blocks, pastCapacity }: Release): void {
    for (const { block, rows } of blocks) {
      const tensors = this.#block(block);
      if (rows > 0) this.keep(block, tensors, 0, rows);
      else {
        this.#blocks.delete(block);
        this.#discard(tensors);
      }
    }
    if (pastCapacity < this.#capacity) this.#allocate(pastCapacity);
  }

  #block(block: number): Float32Array[] {
    const tensors = this.#blocks.get(block);
    assert(tensors, `block ${block} is not held`);
    return tensors;
  }

  #copyRows(tensors: Float32Array[], start: number, end: number): Float32Array[] {
    if (start === 0 && tensors[0]?.length === end * (this.#widths[0] ?? 0)) return tensors;
    this.#discard(tensors);
    return this.#widths.map((width, index) => tensors[index]?.slice(start * width, end * width) ?? new Float32Array());
  }

  #allocate(capacity: number): void {
    const outgrown = this.#past.splice(0);
    this.#past = this.#widths.map((width) => new Float32Array(capacity * width));
    this.#capacity = capacity;
    this.#laidOut = [];
    this.#discard(outgrown);
  }

  /** An idle process would otherwise sit on memory that the budget counts as free. */
  #discard(tensors: Float32Array[]): void {
    this.#garbageBytes += tensors.reduce((sum, tensor) => sum + tensor.byteLength, 0);
    if (this.#garbageBytes < GARBAGE_BYTES) return;
    this.#garbageBytes = 0;
    setImmediate(() => globalThis.gc?.());
  }
}

const GARBAGE_BYTES = 128 * 2 ** 20;
