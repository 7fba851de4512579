import { quantile } from "../distribution.ts";
import type { Figure } from "../schemas/metrics.ts";

const RESAMPLES = 1000;

/** Anything that belongs to a prompt, by that prompt's number from 0. */
export interface Placed {
  unit: number;
}

/** A statistic of the sample in hand. It is NaN where that sample does not define it. */
export type Statistic = () => number;

/**
 * The percentile bootstrap over prompts. A resample is a count for each prompt, so data is laid out and sorted once.
 * Two bootstraps with one size and seed draw the same resamples, which is what pairs a comparison.
 */
export class Bootstrap {
  readonly #seed: number;
  readonly #weights: Int32Array;
  readonly #figures = new Map<Figure, { statistic: Statistic; draws: Float64Array }>();
  #sample = 0;

  constructor(prompts: number, seed: number) {
    this.#weights = new Int32Array(prompts).fill(1);
    this.#seed = seed;
  }

  /** Makes a pass over the data run once a sample, however many figures read it. */
  perSample<Value>(compute: (weights: Int32Array) => Value): () => Value {
    let latest: { sample: number; value: Value } | undefined;
    return () => {
      if (latest?.sample !== this.#sample) latest = { sample: this.#sample, value: compute(this.#weights) };
      return latest.value;
    };
  }

  /** Its interval is set by `resample`. */
  optional(statistic: Statistic): Figure | null {
    const value = statistic();
    if (!Number.isFinite(value)) return null;
    const figure = { value, low: value, high: value };
    this.#figures.set(figure, { statistic, draws: new Float64Array(RESAMPLES) });
    return figure;
  }

  figure(statistic: Statistic): Figure {
    const figure = this.optional(statistic);
    if (!figure) throw new RangeError("A figure has no value.");
    return figure;
  }

  /** Sets the interval of every figure so far. */
  resample(): void {
    const state = Int32Array.of(this.#seed);
    for (let draw = 0; draw < RESAMPLES; draw++) {
      drawCounts(this.#weights, state);
      this.#sample++;
      for (const { statistic, draws } of this.#figures.values()) draws[draw] = statistic();
    }
    this.#weights.fill(1);
    this.#sample++;
    for (const [figure, { draws }] of this.#figures) Object.assign(figure, intervalOf(figure.value, draws));
  }

  drawsOf(figure: unknown): Float64Array | undefined {
    return this.#figures.get(figure as Figure)?.draws;
  }
}

/** Draws with replacement, by Mulberry32. It is written in line, since a large dataset takes 1e8 draws. */
function drawCounts(counts: Int32Array, state: Int32Array): void {
  counts.fill(0);
  let seed = state[0] as number;
  for (let left = counts.length; left > 0; left--) {
    seed = (seed + 0x6d2b79f5) | 0;
    let mixed = Math.imul(seed ^ (seed >>> 15), seed | 1);
    mixed ^= mixed + Math.imul(mixed ^ (mixed >>> 7), mixed | 61);
    const prompt = Math.floor((((mixed ^ (mixed >>> 14)) >>> 0) / 2 ** 32) * counts.length);
    counts[prompt] = (counts[prompt] as number) + 1;
  }
  state[0] = seed;
}

/** It is widened to hold the value, which a biased statistic such as the calibration error can lie outside. */
export function intervalOf(value: number, draws: Float64Array): Figure {
  const sorted = draws.filter(Number.isFinite).sort();
  if (sorted.length === 0) return { value, low: value, high: value };
  return { value, low: Math.min(value, quantile(sorted, 0.025)), high: Math.max(value, quantile(sorted, 0.975)) };
}
