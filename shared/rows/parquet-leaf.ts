import { Buffer } from "node:buffer";
import type { ColumnMetaData } from "hyparquet";
import type { assembleColumn } from "hyparquet/src/assemble.js";
import { getMaxDefinitionLevel } from "hyparquet/src/schema.js";
import type { Budget } from "./parquet-limits.ts";
import { type Decoder, type Page, readPages } from "./parquet-pages.ts";
import type { RandomAccess } from "./table.ts";

/** A row's values in one leaf, with the levels that place them in its lists and objects. */
export type Share = NonNullable<ReturnType<Parameters<typeof assembleColumn>[1]["get"]>>;

const NO_LEVELS = new Uint8Array(0);

/** Walks one leaf of the schema through a row group, a row at a time. */
export class Leaf {
  readonly #pages: AsyncGenerator<Page>;
  readonly #budget: Budget;
  readonly #maxDefinition: number;
  #page: Page | undefined;
  #hasEnded = false;
  /** How many entries the page has, and where the next one and its value are. A null has no value. */
  #entries = 0;
  #entry = 0;
  #value = 0;

  constructor(file: RandomAccess, chunk: ColumnMetaData, decoder: Decoder, budget: Budget) {
    this.#pages = readPages(file, chunk, decoder, budget);
    this.#budget = budget;
    this.#maxDefinition = getMaxDefinitionLevel(decoder.schemaPath);
  }

  /** Waits only at the end of a page, since a promise for each value would cost more than reading it. */
  nextRow(): Share | Promise<Share> {
    const share = this.#take();
    return this.#entry < this.#entries ? share : this.#goOn(share);
  }

  /** Turns to the first page, or says whether the last row has been taken. */
  async hasRows(): Promise<boolean> {
    while (this.#entry === this.#entries && !this.#hasEnded) {
      this.#budget.hold(-(this.#page?.heldBytes ?? 0));
      this.#page = undefined;
      const next = await this.#pages.next();
      this.#hasEnded = next.done === true;
      this.#page = next.value;
      this.#entries = this.#page?.definitionLevels?.length || this.#page?.data?.length || 0;
      [this.#entry, this.#value] = [0, 0];
    }
    return !this.#hasEnded;
  }

  /** A list can go on in the next pages, and then keeps them all in memory. */
  async #goOn(first: Share): Promise<Share> {
    const shares = [first];
    let keptBytes = 0;
    while (this.#entry === this.#entries && (await this.hasRows()) && this.#page?.repetitionLevels?.[0]) {
      shares.push(this.#take());
      if (this.#entry < this.#entries) break;
      keptBytes += this.#page.heldBytes;
      this.#budget.hold(this.#page.heldBytes);
    }
    this.#budget.hold(-keptBytes);
    return {
      skipped: 0,
      data: shares.flatMap(({ data }) => data),
      definitionLevels: Buffer.concat(shares.map(({ definitionLevels }) => Uint8Array.from(definitionLevels ?? []))),
      repetitionLevels: Buffer.concat(shares.map(({ repetitionLevels }) => Uint8Array.from(repetitionLevels ?? []))),
    };
  }

  #take(): Share {
    const { data, definitionLevels = NO_LEVELS, repetitionLevels = NO_LEVELS } = this.#page ?? {};
    if (!data) throw new Error("a column has too few rows");
    const [entry, value] = [this.#entry, this.#value];
    do {
      if (definitionLevels === NO_LEVELS || (definitionLevels[this.#entry] ?? 0) === this.#maxDefinition) this.#value++;
    } while (++this.#entry < repetitionLevels.length && repetitionLevels[this.#entry] !== 0);
    if (this.#value > data.length) throw new Error("a page has too few values");
    return {
      skipped: 0,
      data: [data.slice(value, this.#value)],
      definitionLevels: levelsBetween(definitionLevels, entry, this.#entry),
      repetitionLevels: levelsBetween(repetitionLevels, entry, this.#entry),
    };
  }
}

function levelsBetween(levels: Uint8Array | Uint32Array, start: number, end: number): Uint8Array | Uint32Array {
  return levels.length === 0 ? levels : levels.subarray(start, end);
}
