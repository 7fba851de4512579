import { histogramOf, quantile } from "../distribution.ts";
import type { Spread } from "../file-protocol.ts";
import type { BatchSummary, ResultLine } from "../schemas/batches.ts";

const QUANTILES = [0.05, 0.25, 0.5, 0.75, 0.95];

/** Welford's running mean and sample standard deviation. */
class Moments {
  count = 0;
  #mean = 0;
  #squares = 0;

  add(value: number): void {
    const deviation = value - this.#mean;
    this.#mean += deviation / ++this.count;
    this.#squares += deviation * (value - this.#mean);
  }

  get spread(): Spread {
    return { mean: this.#mean, std: this.count > 1 ? Math.sqrt(this.#squares / (this.count - 1)) : 0 };
  }
}

/** Takes a batch's lines in any order. It keeps eight bytes for each score, so that its quantiles are exact. */
export class Summariser {
  readonly #scores: Float64Array;
  readonly #ofScores = new Moments();
  readonly #ofAdvantages = new Moments();
  readonly #errors = new Map<string, BatchSummary["errors"][number]>();
  #passed: number | null = null;

  constructor(scored: number) {
    this.#scores = new Float64Array(scored);
  }

  add({ row, results }: ResultLine): void {
    for (const { score, error, passed, advantage = 0 } of results) {
      if (score !== null) {
        this.#scores[this.#ofScores.count] = score;
        this.#ofScores.add(score);
        this.#ofAdvantages.add(advantage);
        if (passed !== undefined) this.#passed = (this.#passed ?? 0) + Number(passed);
      } else if (error) {
        const known = this.#errors.get(error.code);
        const first = known && known.first_row <= row ? known : { ...error, first_row: row };
        this.#errors.set(error.code, { ...first, count: (known?.count ?? 0) + 1 });
      }
    }
  }

  get advantageSpread(): Spread {
    return this.#ofAdvantages.spread;
  }

  finish(): BatchSummary {
    const sorted = this.#scores.sort();
    const scored = this.#ofScores.count;
    if (scored !== sorted.length) throw new RangeError(`${scored} scores are stored, and ${sorted.length} recorded.`);
    const errors = [...this.#errors.values()].sort((a, b) => b.count - a.count || a.first_row - b.first_row);
    const { mean, std } = this.#ofScores.spread;
    return {
      ...{ scored, unscored: errors.reduce((sum, { count }) => sum + count, 0), passed: this.#passed },
      ...{ mean: scored > 0 ? mean : null, std: scored > 1 ? std : null },
      ...{ min: sorted[0] ?? null, max: sorted.at(-1) ?? null },
      quantiles: Object.fromEntries(scored > 0 ? QUANTILES.map((share) => [share, quantile(sorted, share)]) : []),
      histogram: histogramOf(sorted),
      errors,
    };
  }
}
