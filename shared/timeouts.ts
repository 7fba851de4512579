interface Timeout {
  at: number;
  onEnd(): void;
}

/** Also the longest that cancelled timeouts keep a process or a Durable Object awake. */
const LONGEST_NAP_MS = 1000;

/**
 * Timeouts that share the runtime's timers, and never clear one. workerd keeps a record of each cleared timer for as
 * long as a Durable Object lives, and allows 10,000 at once. Two objects must not share an instance.
 */
export class Timeouts {
  readonly #pending = new Set<Timeout>();
  #wakesAt = Infinity;

  /** Returns the function that cancels it. */
  after(ms: number, onEnd: () => void): () => void {
    const timeout = { at: performance.now() + ms, onEnd };
    this.#pending.add(timeout);
    this.#wakeBy(timeout.at);
    return () => void this.#pending.delete(timeout);
  }

  every(ms: number, onTick: () => void): () => void {
    const tick = (): void => {
      cancel = this.after(ms, tick);
      onTick();
    };
    let cancel = this.after(ms, tick);
    return () => cancel();
  }

  #wakeBy(latest: number): void {
    const now = performance.now();
    const at = Math.min(latest, now + LONGEST_NAP_MS);
    if (at >= this.#wakesAt) return;
    this.#wakesAt = at;
    setTimeout(() => this.#wake(at), Math.ceil(at - now));
  }

  #wake(at: number): void {
    if (at === this.#wakesAt) this.#wakesAt = Infinity;
    const now = performance.now();
    const due: Timeout[] = [];
    let next = Infinity;
    for (const timeout of this.#pending) {
      if (timeout.at <= now) due.push(timeout);
      else next = Math.min(next, timeout.at);
    }
    if (next < Infinity) this.#wakeBy(next);
    // One may cancel another.
    for (const timeout of due) if (this.#pending.delete(timeout)) timeout.onEnd();
  }
}
