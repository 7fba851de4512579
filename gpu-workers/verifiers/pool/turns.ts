/** A check that has run this long no longer keeps the next one waiting. */
const SLOW_MS = 500;
const SLOW_PER_QUICK = 2;

/** Lets checks begin in the order in which they asked. Slow ones make room for more, up to a ceiling. */
export class Turns {
  readonly #width: number;
  readonly #waiting = new Set<() => void>();
  #running = 0;
  #quick = 0;

  constructor(width: number) {
    this.#width = width;
  }

  /** Resolves with the function that ends the turn. */
  take(signal: AbortSignal): Promise<() => void> {
    return new Promise((resolve, reject) => {
      signal.throwIfAborted();
      const leave = (): void => {
        this.#waiting.delete(begin);
        reject(signal.reason);
      };
      const begin = (): void => {
        signal.removeEventListener("abort", leave);
        resolve(this.#begin());
      };
      signal.addEventListener("abort", leave);
      this.#waiting.add(begin);
      this.#admit();
    });
  }

  #begin(): () => void {
    this.#running++;
    this.#quick++;
    let isQuick = true;
    const makeRoom = (): void => {
      if (isQuick) this.#quick--;
      isQuick = false;
      this.#admit();
    };
    const slowing = setTimeout(makeRoom, SLOW_MS);
    return () => {
      clearTimeout(slowing);
      this.#running--;
      makeRoom();
    };
  }

  #admit(): void {
    for (const begin of this.#waiting) {
      if (this.#quick >= this.#width || this.#running >= (1 + SLOW_PER_QUICK) * this.#width) return;
      this.#waiting.delete(begin);
      begin();
    }
  }
}
