import { ResultError } from "../../shared/errors.ts";

const MIN_FAILURES_IN_A_ROW = 8;

/** What all the requests that use one endpoint share: its concurrency limit, and the finding that it is down. */
export class Lane {
  limit = 1;
  /** One for each request that is using the endpoint. */
  readonly users = new Set<AbortController>();
  readonly #waiting = new Set<() => void>();
  readonly #waitingBehind = new Set<() => void>();
  #running = 0;
  #failuresInARow = 0;

  /** First come, first served, but a batch's calls come after all others. */
  async run<Done>(work: () => Promise<Done>, signal: AbortSignal, isBackground = false): Promise<Done> {
    signal.throwIfAborted();
    const waiting = isBackground ? this.#waitingBehind : this.#waiting;
    await new Promise<void>((resolve, reject) => {
      const leave = (): void => {
        waiting.delete(enter);
        reject(signal.reason);
      };
      const enter = (): void => {
        signal.removeEventListener("abort", leave);
        resolve();
      };
      signal.addEventListener("abort", leave, { once: true });
      waiting.add(enter);
      this.#admit();
    });
    try {
      return await work();
    } finally {
      this.#running--;
      this.#admit();
    }
  }

  noteAlive(): void {
    this.#failuresInARow = 0;
  }

  /** Two rounds of nothing but failures end the work of every present user. A later one tries afresh. */
  noteFailure(last: ResultError): void {
    const count = ++this.#failuresInARow;
    if (count < Math.max(MIN_FAILURES_IN_A_ROW, 2 * this.limit)) return;
    this.#failuresInARow = 0;
    const error = new ResultError(last.code, `Given up after ${count} calls in a row failed. ${last.message}`);
    for (const user of this.users) user.abort(error);
  }

  #admit(): void {
    for (const waiting of [this.#waiting, this.#waitingBehind]) {
      for (const enter of waiting) {
        if (this.#running >= this.limit) return;
        waiting.delete(enter);
        this.#running++;
        enter();
      }
    }
  }
}
