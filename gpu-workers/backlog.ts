import { RequestError } from "../shared/errors.ts";
import { formatCount, MIB } from "../shared/limits.ts";

const MAX_CHARACTERS = 256 * MIB;

/** Bounds the work that a worker has accepted and not yet answered. */
export class Backlog {
  readonly #maxCompletions: number;
  #completions = 0;
  #characters = 0;

  constructor(maxCompletions: number) {
    this.#maxCompletions = maxCompletions;
  }

  /** Runs `work`, or refuses it at once. An empty backlog takes anything, or a large request could never run. */
  async hold<Done>(completions: number, characters: number, work: () => Promise<Done>): Promise<Done> {
    const isFull =
      this.#completions + completions > this.#maxCompletions || this.#characters + characters > MAX_CHARACTERS;
    if (isFull && this.#completions > 0) {
      const message = `The worker's queue is full, with ${formatCount(this.#completions)} completions. Retry shortly.`;
      throw new RequestError("overloaded", message);
    }
    this.#completions += completions;
    this.#characters += characters;
    try {
      return await work();
    } finally {
      this.#completions -= completions;
      this.#characters -= characters;
    }
  }
}
