import type { Costs, CountBudget } from "../schemas/search-policies.ts";

/** A budget, and what is spent or promised against it. */
export interface Spending {
  budget: CountBudget;
  drawn: number;
  verified: number;
}

export function costOf(costs: Costs, drawn: number, verified: number): number {
  return drawn * costs.draw + verified * costs.verify;
}

/** What several budgets still allow. Costs are compared as they are reported, so rounding never exceeds one. */
export class Room {
  readonly #costs: Costs;
  readonly #spendings: Spending[];

  constructor(costs: Costs, spendings: Spending[]) {
    this.#costs = costs;
    this.#spendings = spendings;
  }

  /** The budget that this much more work would exceed. */
  obstacle(draws: number, verifications: number): keyof CountBudget | undefined {
    for (const { budget, drawn, verified } of this.#spendings) {
      if (verified + verifications > (budget.max_verifications ?? Infinity)) return "max_verifications";
      if (drawn + draws > (budget.max_draws ?? Infinity)) return "max_draws";
      if (costOf(this.#costs, drawn + draws, verified + verifications) > (budget.max_cost ?? Infinity)) {
        return "max_cost";
      }
    }
    return undefined;
  }

  fits(draws: number, verifications: number): boolean {
    return this.obstacle(draws, verifications) === undefined;
  }

  get boundsDraws(): boolean {
    return this.#spendings.some(({ budget }) => (budget.max_draws ?? budget.max_cost) != null);
  }

  /** Whether the budgets, untouched, allow one candidate to be drawn and verified. */
  get couldEverVerify(): boolean {
    const untouched = this.#spendings.map(({ budget }) => ({ budget, drawn: 0, verified: 0 }));
    return new Room(this.#costs, untouched).fits(1, 1);
  }
}

/** The greatest count up to `most` that is allowed, or 0. A count below an allowed one must be allowed too. */
export function greatest(most: number, isAllowed: (count: number) => boolean): number {
  if (most <= 0) return 0;
  if (isAllowed(most)) return most;
  let [low, high] = [0, most];
  while (high - low > 1) {
    const middle = Math.floor((low + high) / 2);
    if (isAllowed(middle)) low = middle;
    else high = middle;
  }
  return low;
}
