// Timers, on the host's clock of sleep. The host fires the earliest of both guests.
import { ask } from "./host.ts";

type Callback = (...args: unknown[]) => void;

let lastId = 0;
/** The next to fire is last. */
const queue: Timer[] = [];

/** A guest may replace this, to note on whose behalf a timer is set. */
export const timerHooks = { bind: (callback: () => void): (() => void) => callback };

class Timer {
  readonly id = ++lastId;
  readonly run: () => void;
  readonly delayMs: number;
  readonly repeats: boolean;
  due = 0;
  isKept = true;

  constructor(callback: Callback, args: unknown[], delayMs: number, repeats = false) {
    if (typeof callback !== "function") throw new TypeError('The "callback" argument must be of type function.');
    this.run = timerHooks.bind(() => callback(...args));
    this.delayMs = delayMs;
    this.repeats = repeats;
    this.schedule();
  }

  schedule(): void {
    this.due = Number(ask("slept")) + this.delayMs;
    let [low, high] = [0, queue.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if ((queue[middle] as Timer).due > this.due) low = middle + 1;
      else high = middle;
    }
    queue.splice(low, 0, this);
  }

  refresh(): this {
    clear(this);
    this.schedule();
    return this;
  }

  ref(): this {
    this.isKept = true;
    return this;
  }

  unref(): this {
    this.isKept = false;
    return this;
  }

  [Symbol.toPrimitive](): number {
    return this.id;
  }
}

function clear(timer: unknown): void {
  const at = queue.findLastIndex((each) => each === timer || each.id === timer);
  if (at !== -1) queue.splice(at, 1);
}

const delayOf = (ms: unknown): number => (Number(ms) >= 1 && Number(ms) < 2 ** 31 ? Math.trunc(Number(ms)) : 1);

export const timers = {
  setTimeout: (callback: Callback, ms?: unknown, ...args: unknown[]) => new Timer(callback, args, delayOf(ms)),
  setInterval: (callback: Callback, ms?: unknown, ...args: unknown[]) => new Timer(callback, args, delayOf(ms), true),
  setImmediate: (callback: Callback, ...args: unknown[]) => new Timer(callback, args, 0),
  clearTimeout: clear,
  clearInterval: clear,
  clearImmediate: clear,
};

export function hasTimers(): boolean {
  return queue.findLast(({ isKept }) => isKept) !== undefined;
}

export function nextDue(): string {
  return hasTimers() ? String(queue.at(-1)?.due) : "";
}

export function fireNext(): void {
  const timer = queue.pop();
  if (timer?.repeats) timer.schedule();
  timer?.run();
}

export const elapsedMs = (): number => Number(ask("elapsed"));

/** Makes `Date` run on the run's own clock, on which sleep takes no real time. */
export function startClock(): void {
  const origin = Date.now();
  const now = (): number => origin + Math.floor(elapsedMs());
  Date.now = now;
  const clock = new Proxy(Date, {
    construct: (target, args, newTarget) => Reflect.construct(target, args.length > 0 ? args : [now()], newTarget),
  });
  Date.prototype.constructor = clock;
  globalThis.Date = clock;
}
