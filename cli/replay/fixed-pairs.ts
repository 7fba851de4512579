import type { Costs } from "../../shared/schemas/search-policies.ts";
import { costOf } from "../../shared/search/budget.ts";
import { descending } from "../../shared/search/pool.ts";
import { isSolvable, type Trial } from "./trials.ts";

export interface Outcome {
  /** The share of the solvable prompts that were solved. */
  success: number;
  /** These are means over all prompts. */
  cost: number;
  drawn: number;
  verified: number;
}

export interface PairOutcome extends Outcome {
  draws: number;
  verifications: number;
}

/** A trial after some draws: how many differ, and where the best pass stands among them, from 1. */
class Prefix {
  distinct = 0;
  rank = Infinity;
  #pass = -1;
  /** For each candidate that is no repeat, the best of it and its repeats. */
  readonly #bests: number[] = [];
  readonly #trial: Trial;

  constructor(trial: Trial) {
    this.#trial = trial;
  }

  draw(index: number): void {
    const candidate = this.#trial[index];
    if (!candidate) return;
    const first = candidate.repeatOf ?? index;
    const before = this.#bests[first];
    if (before === undefined) this.distinct++;
    else if (!this.#outranks(index, before)) return;
    this.#bests[first] = index;
    if (this.#pass >= 0 && !this.#outranks(index, this.#pass)) return;
    if (candidate.passed) {
      this.#pass = index;
      this.rank = 1 + this.#bests.filter((best) => this.#outranks(best, index)).length;
    } else if (before === undefined || !this.#outranks(before, this.#pass)) this.rank++;
  }

  #outranks(a: number, b: number): boolean {
    return (descending(this.#trial[a]?.score, this.#trial[b]?.score) || a - b) < 0;
  }
}

/** What `fixed` would do with each pair, counted from ranks, since playing them all would take hours. */
export function* everyPair(trials: Trial[], costs: Costs, stopsEarly: boolean): Generator<PairOutcome> {
  const solvable = trials.filter(isSolvable).length;
  const prefixes = trials.map((trial) => new Prefix(trial));
  const longest = trials.reduce((most, { length }) => Math.max(most, length), 0);
  let allDrawn = 0;
  for (let draws = 1; draws <= longest; draws++) {
    const [solvedAt, stoppedAt] = [new Map<number, number>(), new Map<number, number>()];
    for (const prefix of prefixes) {
      prefix.draw(draws - 1);
      const stop = stopsEarly ? Math.min(prefix.rank, prefix.distinct) : prefix.distinct;
      solvedAt.set(prefix.rank, (solvedAt.get(prefix.rank) ?? 0) + 1);
      stoppedAt.set(stop, (stoppedAt.get(stop) ?? 0) + 1);
    }
    allDrawn += trials.reduce((count, { length }) => count + Number(length >= draws), 0);
    let [going, solved, allVerified] = [trials.length, 0, 0];
    for (let verifications = 1; going > 0; verifications++) {
      allVerified += going;
      going -= stoppedAt.get(verifications) ?? 0;
      // One more verification that solves nothing only costs more.
      if (!solvedAt.has(verifications)) continue;
      solved += solvedAt.get(verifications) ?? 0;
      const [drawn, verified] = [allDrawn / trials.length, allVerified / trials.length];
      yield { draws, verifications, success: solved / solvable, cost: costOf(costs, drawn, verified), drawn, verified };
    }
  }
}

/** The pairs that no other beats in both cost and success, the cheapest first. */
export function bestPairs(trials: Trial[], costs: Costs, stopsEarly: boolean): PairOutcome[] {
  const cheapest = new Map<number, PairOutcome>();
  for (const pair of everyPair(trials, costs, stopsEarly)) {
    if (pair.cost < (cheapest.get(pair.success)?.cost ?? Infinity)) cheapest.set(pair.success, pair);
  }
  const best: PairOutcome[] = [];
  for (const pair of [...cheapest.values()].sort((a, b) => a.cost - b.cost || b.success - a.success)) {
    if (pair.success > (best.at(-1)?.success ?? 0)) best.push(pair);
  }
  return best;
}
