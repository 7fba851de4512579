/** What is left of a batch's cap, shared among the shards that run at once. */
export class Allowance {
  readonly #waiting: (() => void)[] = [];
  #leftMicros: number;
  #reservedMicros = 0;

  constructor(leftMicros: number) {
    this.#leftMicros = Math.max(0, leftMicros);
  }

  /** Gives less than `mostMicros` only when no other shard runs, and then all that is left. */
  async reserve(mostMicros: number): Promise<number> {
    while (this.#reservedMicros > 0 && this.#reservedMicros + mostMicros > this.#leftMicros) {
      await new Promise<void>((resolve) => this.#waiting.push(resolve));
    }
    const micros = Math.min(mostMicros, this.#leftMicros);
    this.#reservedMicros += micros;
    return micros;
  }

  settle(reservedMicros: number, spentMicros: number): void {
    this.#reservedMicros -= reservedMicros;
    this.#leftMicros -= spentMicros;
    for (const resolve of this.#waiting.splice(0)) resolve();
  }
}
