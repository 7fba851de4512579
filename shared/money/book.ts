import type { RequestError } from "../errors.ts";
import { formatCount } from "../limits.ts";
import { Shortfall } from "./shortfall.ts";

/** Running work renews its hold about every ten seconds. */
const HOLD_LIFETIME_MS = 60_000;
const SPARED_SHARE = 0.1;

/** The key that spends. */
export interface Spender {
  id: string;
  cap_micros: number | null;
}

export interface Ask {
  spender: Spender;
  /** The bound of the whole work. When the account has less, all that it has is held. */
  mostMicros: number;
  /** With less than this, the work could not begin. */
  leastMicros: number;
  /** It waits for all others, and leaves them some of the credit. */
  isBackground?: boolean;
  onExpiry(): void;
}

export interface Hold extends Pick<Ask, "spender" | "onExpiry"> {
  readonly micros: number;
  /** Infinity once it is being settled. */
  expiresAt: number;
}

interface Waiter extends Ask {
  grant(hold: Hold): void;
  refuse(error: unknown): void;
}

/** One account's credit, and the holds on it. Work takes one hold and never enlarges it, so waiting cannot deadlock. */
export class Book {
  readonly #holds = new Set<Hold>();
  readonly #waiting = new Set<Waiter>();
  readonly #heldByKey = new Map<string, number>();
  #spentByKey = new Map<string, number>();
  #creditMicros = 0;
  #heldMicros = 0;

  /** The ledger's balance, of which holds are a part. */
  get creditMicros(): number {
    return this.#creditMicros;
  }

  get heldMicros(): number {
    return this.#heldMicros;
  }

  get holdCount(): number {
    return this.#holds.size;
  }

  /** What a key's cap still allows, holds aside. */
  allowanceOf({ id, cap_micros }: Spender): number {
    return (cap_micros ?? Infinity) - (this.#spentByKey.get(id) ?? 0);
  }

  /** Takes the ledger's word for the balance, and for what each key with a cap has spent. */
  restate(creditMicros: number, spentByKey: Map<string, number>): void {
    this.#creditMicros = creditMicros;
    this.#spentByKey = spentByKey;
  }

  post(amountMicros: number, keyId: string | null): void {
    this.#creditMicros += amountMicros;
    if (keyId !== null) add(this.#spentByKey, keyId, -amountMicros);
  }

  /** Waits its turn while only other holds are in the way. */
  hold(ask: Ask, signal: AbortSignal): Promise<Hold> {
    return new Promise((resolve, reject) => {
      signal.throwIfAborted();
      const refusal = this.refusalOf(ask);
      if (refusal) throw refusal;
      if (ask.mostMicros === 0) return resolve(this.#open(ask, 0));
      const waiter = { ...ask, grant: resolve, refuse: reject };
      this.#waiting.add(waiter);
      this.admit();
      if (!this.#waiting.has(waiter)) return;
      signal.addEventListener("abort", () => {
        if (!this.#waiting.delete(waiter)) return;
        reject(signal.reason);
        this.admit();
      });
    });
  }

  renew(hold: Hold): void {
    hold.expiresAt = Math.max(hold.expiresAt, Date.now() + HOLD_LIFETIME_MS);
  }

  /** Whether a hold can still be settled. If so, it no longer expires. */
  claim(hold: Hold): boolean {
    if (hold.expiresAt <= Date.now()) this.release(hold);
    hold.expiresAt = Infinity;
    return this.#holds.has(hold);
  }

  release(hold: Hold): void {
    if (!this.#holds.delete(hold)) return;
    this.#heldMicros -= hold.micros;
    add(this.#heldByKey, hold.spender.id, -hold.micros);
    this.admit();
  }

  expire(): void {
    const now = Date.now();
    for (const hold of this.#holds) {
      if (hold.expiresAt > now) continue;
      this.release(hold);
      hold.onExpiry();
    }
  }

  /** First come, first served, so that a large request is not starved. One that waits on its key's cap holds up no other key. */
  admit(): void {
    const fullKeys = new Set<string>();
    for (const waiter of this.#inTurn()) {
      const { id } = waiter.spender;
      if (fullKeys.has(id)) continue;
      const refusal = this.refusalOf(waiter);
      const allowance = this.allowanceOf(waiter.spender);
      const [micros, spared] = sizeOf(waiter, Math.min(this.#creditMicros, allowance), this.#heldMicros > 0);
      if (refusal) waiter.refuse(refusal);
      else if (micros + spared > allowance - (this.#heldByKey.get(id) ?? 0)) fullKeys.add(id);
      else if (micros + spared > this.#creditMicros - this.#heldMicros) return;
      else waiter.grant(this.#open(waiter, micros));
      if (!fullKeys.has(id)) this.#waiting.delete(waiter);
    }
  }

  refusalOf({ spender, leastMicros }: Pick<Ask, "spender" | "leastMicros">): RequestError | undefined {
    return shortfall(leastMicros, this.#creditMicros, this.allowanceOf(spender));
  }

  *#inTurn(): Generator<Waiter> {
    for (const waiter of this.#waiting) if (!waiter.isBackground) yield waiter;
    for (const waiter of this.#waiting) if (waiter.isBackground) yield waiter;
  }

  #open({ spender, onExpiry }: Ask, micros: number): Hold {
    const hold = { spender, micros, onExpiry, expiresAt: Date.now() + HOLD_LIFETIME_MS };
    this.#holds.add(hold);
    this.#heldMicros += micros;
    add(this.#heldByKey, spender.id, micros);
    return hold;
  }
}

/** What to hold, and what must still be free beside it. Alone, a background hold that fits is whole, so credit can be used up. */
function sizeOf(
  { mostMicros, leastMicros, isBackground }: Ask,
  roomMicros: number,
  isAnyHeld: boolean,
): [number, number] {
  const spared = isBackground ? Math.floor(roomMicros * SPARED_SHARE) : 0;
  const micros = mostMicros <= roomMicros ? mostMicros : Math.max(leastMicros, roomMicros - spared);
  return [micros, isAnyHeld ? spared : 0];
}

export function shortfall(micros: number, creditMicros: number, allowanceMicros: number): RequestError | undefined {
  if (micros <= creditMicros && micros <= allowanceMicros) return undefined;
  const need = `This needs a hold of ${formatCount(micros)} micro-units`;
  if (micros > creditMicros) {
    const amounts = `${need}, and the account has ${formatCount(creditMicros)}.`;
    return new Shortfall("insufficient_credit", amounts, "Add credit, or send less at once.");
  }
  const amounts = `${need}, and the key's cap leaves ${formatCount(allowanceMicros)}.`;
  return new Shortfall("spending_cap_reached", amounts, "Use a key with a higher cap.");
}

function add(sums: Map<string, number>, key: string, amount: number): void {
  sums.set(key, (sums.get(key) ?? 0) + amount);
}
