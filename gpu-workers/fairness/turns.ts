import { Shares } from "./shares.ts";

/** A turn that has lasted this long no longer keeps the next one waiting. */
const SLOW_MS = 500;
const SLOW_PER_QUICK = 2;

interface Demand {
  /** In the order in which they asked. */
  waiting: Set<() => void>;
  /** These go before the others of their account. */
  continuing: Set<() => void>;
  running: number;
}

/**
 * Lets `width` pieces of work run at once, and gives each free slot to the account that has had the least time.
 * Slow ones make room for more, up to a ceiling. A turn cannot be taken back, so above the ceiling `width` slots are
 * kept for accounts that have none.
 */
export class Turns {
  readonly #width: number;
  readonly #shares = new Shares();
  readonly #demands = new Map<string, Demand>();
  #running = 0;
  #quick = 0;
  #chargedAt = 0;

  constructor(width: number) {
    this.#width = width;
  }

  async during<Done>(account: string, signal: AbortSignal, work: () => Promise<Done>): Promise<Done> {
    const endTurn = await this.take(account, signal);
    try {
      return await work();
    } finally {
      endTurn();
    }
  }

  /** Resolves with the function that ends the turn. */
  take(account: string, signal: AbortSignal, isContinuing = false): Promise<() => void> {
    return new Promise((resolve, reject) => {
      signal.throwIfAborted();
      const demand = this.#demands.get(account) ?? this.#join(account);
      const queue = isContinuing ? demand.continuing : demand.waiting;
      const leave = (): void => {
        queue.delete(begin);
        this.#forgetIfIdle(account);
        reject(signal.reason);
      };
      const begin = (): void => {
        signal.removeEventListener("abort", leave);
        queue.delete(begin);
        resolve(this.#begin(account, demand));
      };
      signal.addEventListener("abort", leave);
      queue.add(begin);
      this.#admit();
    });
  }

  #join(account: string): Demand {
    // What the others have had until now was not at its cost.
    this.#chargeRunning();
    this.#shares.level(this.#demands.keys());
    const demand: Demand = { waiting: new Set(), continuing: new Set(), running: 0 };
    this.#demands.set(account, demand);
    return demand;
  }

  #begin(account: string, demand: Demand): () => void {
    demand.running++;
    this.#running++;
    this.#quick++;
    let isQuick = true;
    const slowing = setTimeout(() => {
      isQuick = false;
      this.#quick--;
      this.#admit();
    }, SLOW_MS);
    return () => {
      clearTimeout(slowing);
      this.#chargeRunning();
      demand.running--;
      this.#running--;
      if (isQuick) this.#quick--;
      // Its caller may be about to ask again. Without this wait, each quick turn would hand its slot to a slow one.
      setImmediate(() => {
        this.#forgetIfIdle(account);
        this.#admit();
      });
    };
  }

  #admit(): void {
    const ceiling = (1 + SLOW_PER_QUICK) * this.#width;
    while (this.#quick < this.#width && this.#running < ceiling + this.#width) {
      const asking = [...this.#demands].flatMap(([account, demand]) => (nextOf(demand) ? [account] : []));
      if (asking.length === 0) return;
      this.#chargeRunning();
      const begin = nextOf(
        this.#shares
          .neediestFirst(asking)
          .flatMap((account) => this.#demands.get(account) ?? [])
          .find(({ running }) => this.#running < ceiling || running === 0),
      );
      if (!begin) return;
      begin();
    }
  }

  /** Turns are charged as they go, or a long one would count for nothing until its end. */
  #chargeRunning(): void {
    const now = performance.now();
    for (const [account, { running }] of this.#demands) this.#shares.charge(account, running * (now - this.#chargedAt));
    this.#chargedAt = now;
  }

  #forgetIfIdle(account: string): void {
    const demand = this.#demands.get(account);
    if (demand?.running === 0 && !nextOf(demand)) this.#demands.delete(account);
  }
}

function nextOf(demand: Demand | undefined): (() => void) | undefined {
  const [next] = (demand?.continuing.size ? demand.continuing : demand?.waiting) ?? [];
  return next;
}
