import { RequestError } from "../../shared/errors.ts";
import { formatCount } from "../../shared/limits.ts";
import type { AccountLimits } from "../../shared/schemas/accounts.ts";
import { Timeouts } from "../../shared/timeouts.ts";
import { MINUTE_MS } from "../durations.ts";

const MAX_WAITING = 8192;

/** Keeps requests within a rate, of which a minute's worth may come at once, and within a number under way. */
export class Admission {
  readonly #waiting = new Set<() => void>();
  readonly #timeouts = new Timeouts();
  #limits: AccountLimits | undefined;
  /** The requests that still count against the rate, as of `#countedAt`. */
  #recent = 0;
  #countedAt = 0;
  #running = 0;
  #stopAwaitingRoom: (() => void) | undefined;

  /** Resolves with the function that ends the request's turn. One that `queues` is never refused with 429. */
  enter(limits: AccountLimits, queues: boolean, signal: AbortSignal): Promise<() => void> {
    return new Promise((resolve, reject) => {
      signal.throwIfAborted();
      this.limitTo(limits);
      const waitMs = this.#msUntilRoomFor(this.#waiting.size + 1);
      if (waitMs === 0 && this.#running < limits.max_concurrency) return resolve(this.#begin());
      if (!queues || waitMs > limits.queue_timeout_ms || this.#waiting.size >= MAX_WAITING) {
        throw refusal(limits, queues, waitMs);
      }
      const leave = (error: unknown): void => {
        cancelTimeout();
        if (this.#waiting.delete(begin)) reject(error);
      };
      const begin = (): void => {
        cancelTimeout();
        resolve(this.#begin());
      };
      const giveUp = (): void => leave(refusal(limits, true, this.#msUntilRoomFor(1)));
      const cancelTimeout = this.#timeouts.after(limits.queue_timeout_ms, giveUp);
      signal.addEventListener("abort", () => leave(signal.reason));
      this.#waiting.add(begin);
      this.#admit();
    });
  }

  limitTo(limits: AccountLimits): void {
    if (limits === this.#limits) return;
    this.#limits = limits;
    this.#recent = Math.min(this.#recent, limits.requests_per_minute);
    this.#stopAwaitingRoom?.();
    this.#stopAwaitingRoom = undefined;
    this.#admit();
  }

  #msUntilRoomFor(requests: number): number {
    const perMinute = this.#limits?.requests_per_minute ?? 1;
    const now = Date.now();
    this.#recent = Math.max(0, this.#recent - (Math.max(0, now - this.#countedAt) * perMinute) / MINUTE_MS);
    this.#countedAt = now;
    return Math.max(0, Math.ceil(((this.#recent + requests - perMinute) * MINUTE_MS) / perMinute));
  }

  #begin(): () => void {
    this.#recent++;
    this.#running++;
    return () => {
      this.#running--;
      this.#admit();
    };
  }

  #admit(): void {
    for (const begin of this.#waiting) {
      if (this.#running >= (this.#limits?.max_concurrency ?? 0)) return;
      const waitMs = this.#msUntilRoomFor(1);
      if (waitMs > 0) {
        this.#stopAwaitingRoom ??= this.#timeouts.after(waitMs, () => {
          this.#stopAwaitingRoom = undefined;
          this.#admit();
        });
        return;
      }
      this.#waiting.delete(begin);
      begin();
    }
  }
}

/** One that `queues` gets a 503, since some trainers do not retry a 4xx. */
function refusal(limits: AccountLimits, queues: boolean, waitMs: number): RequestError {
  const limit =
    waitMs > 0
      ? `${formatCount(limits.requests_per_minute)} requests a minute`
      : `${formatCount(limits.max_concurrency)} requests at once`;
  const error = new RequestError(
    queues ? "overloaded" : "rate_limited",
    `The account is at its limit of ${limit}. Retry after the time in Retry-After, or ask the operator for more.`,
  );
  error.retryAfterSeconds = Math.max(1, Math.ceil(waitMs / 1000));
  return error;
}
