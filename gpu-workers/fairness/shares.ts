import { isBackground } from "../../shared/worker-protocol.ts";

/** A batch's time counts this many times, so interactive work goes first, and still cannot stop a batch for good. */
const BACKGROUND_WEIGHT = 20;

/**
 * Says whose turn it is, from the time that each account has had. Time is counted from a floor that follows the
 * neediest account with work, so an idle account banks nothing, and a pause does not clear a debt.
 */
export class Shares {
  /** Only what is above the floor. */
  readonly #leadsMs = new Map<string, number>();

  charge(account: string, ms: number): void {
    if (ms > 0)
      this.#leadsMs.set(account, this.leadMs(account) + (isBackground(account) ? BACKGROUND_WEIGHT * ms : ms));
  }

  /** How much more an account has had than the neediest. */
  leadMs(account: string): number {
    return this.#leadsMs.get(account) ?? 0;
  }

  /** Raises the floor to the neediest of the accounts that have work. With none, all debts are forgiven. */
  level(accounts: Iterable<string>): void {
    let floorMs = Infinity;
    for (const account of accounts) floorMs = Math.min(floorMs, this.leadMs(account));
    if (floorMs === 0) return;
    for (const [account, ms] of this.#leadsMs) {
      if (ms > floorMs) this.#leadsMs.set(account, ms - floorMs);
      else this.#leadsMs.delete(account);
    }
  }

  /** Levels the accounts and orders them. Equals keep their order. */
  neediestFirst(accounts: string[]): string[] {
    this.level(accounts);
    return accounts.toSorted((a, b) => this.leadMs(a) - this.leadMs(b));
  }
}
