import { RequestError } from "../../shared/errors.ts";

const MAX_WAITING = 8192;

/** Admits bytes up to a total, first come, first served. */
export class ByteLane {
  readonly #waiting = new Set<{ bytes: number; admit(): void }>();
  #freeBytes: number;

  constructor(totalBytes: number) {
    this.#freeBytes = totalBytes;
  }

  async acquire(bytes: number, signal: AbortSignal): Promise<void> {
    signal.throwIfAborted();
    if (this.#waiting.size === 0 && bytes <= this.#freeBytes) {
      this.#freeBytes -= bytes;
      return;
    }
    if (this.#waiting.size >= MAX_WAITING) {
      throw new RequestError("overloaded", "Too many of this account's requests are waiting. Retry shortly.");
    }
    return new Promise((resolve, reject) => {
      const waiter = { bytes, admit: resolve };
      this.#waiting.add(waiter);
      signal.addEventListener("abort", () => {
        if (!this.#waiting.delete(waiter)) return;
        reject(signal.reason);
        this.release(0);
      });
      this.release(0);
    });
  }

  async during<Done>(bytes: number, signal: AbortSignal, use: () => Promise<Done>): Promise<Done> {
    await this.acquire(bytes, signal);
    try {
      return await use();
    } finally {
      this.release(bytes);
    }
  }

  release(bytes: number): void {
    this.#freeBytes += bytes;
    for (const waiter of this.#waiting) {
      if (waiter.bytes > this.#freeBytes) return;
      this.#freeBytes -= waiter.bytes;
      this.#waiting.delete(waiter);
      waiter.admit();
    }
  }
}
