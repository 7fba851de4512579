import { Timeouts } from "./timeouts.ts";

/**
 * Makes batches larger under load. A batch leaves at once when it has most of the work under way, as a lone request
 * does. Otherwise it leaves a short time after the one before, and what arrives meanwhile joins it.
 */
export class Pacer {
  readonly #gapMs: number;
  readonly #isFull: () => boolean;
  readonly #send: () => void;
  readonly #timeouts = new Timeouts();
  #sentAt = -Infinity;
  #stopWaiting: (() => void) | undefined;

  constructor(gapMs: number, isFull: () => boolean, send: () => void) {
    this.#gapMs = gapMs;
    this.#isFull = isFull;
    this.#send = send;
  }

  /** Says that there is something to send. */
  nudge(): void {
    const waitMs = Math.min(this.#sentAt + this.#gapMs - Date.now(), this.#gapMs);
    if (waitMs <= 0 || this.#isFull()) this.#leave();
    else this.#stopWaiting ??= this.#timeouts.after(waitMs, () => this.#leave());
  }

  #leave(): void {
    this.#stopWaiting?.();
    this.#stopWaiting = undefined;
    this.#sentAt = Date.now();
    this.#send();
  }
}
