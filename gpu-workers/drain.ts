import type { ServerResponse } from "node:http";

/** Knows which answers are still being sent, so that a worker can stop without losing them. */
export class Drain {
  readonly #open = new Set<ServerResponse>();
  #onEmpty: (() => void) | undefined;

  get hasBegun(): boolean {
    return this.#onEmpty !== undefined;
  }

  track(response: ServerResponse): void {
    if (response.destroyed) return;
    this.#open.add(response);
    response.once("close", () => {
      this.#open.delete(response);
      if (this.#open.size === 0) this.#onEmpty?.();
    });
  }

  /** Gives the number of answers that were not finished in time. */
  async run(limitMs: number): Promise<number> {
    await new Promise<void>((resolve) => {
      this.#onEmpty = resolve;
      setTimeout(resolve, this.#open.size === 0 ? 0 : limitMs);
    });
    const unfinished = [...this.#open];
    // The edge sends a call that is cut off to the next worker, and waits for one. It would pass on an error.
    for (const response of unfinished) response.destroy();
    return unfinished.length;
  }
}
