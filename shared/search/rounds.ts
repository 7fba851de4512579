import type { Costs } from "../schemas/search-policies.ts";
import type { Plan, Step } from "./plan.ts";
import type { Candidate, Pool } from "./pool.ts";

/** Follows a schedule of rounds that is set in advance. */
export class Rounds implements Plan {
  #left: Step | null = null;
  #hasVerified = false;
  readonly #pool: Pool;
  readonly #schedule: Iterator<Step, void>;
  readonly #stopsEarly: boolean;

  constructor(pool: Pool, schedule: Iterator<Step, void>, stopsEarly = true) {
    this.#pool = pool;
    this.#schedule = schedule;
    this.#stopsEarly = stopsEarly;
    this.#advance();
  }

  get isMidBatch(): boolean {
    return !this.#stopsEarly && this.#hasVerified;
  }

  step(): Step | null {
    return this.#left;
  }

  onDraws(candidates: Candidate[]): void {
    if (!this.#left) return;
    this.#left.draws = Math.max(0, this.#left.draws - candidates.length);
    if (this.#left.draws === 0 && this.#pool.waiting === 0) this.#advance();
  }

  onSettled(): void {
    if (!this.#left) return;
    this.#hasVerified = true;
    // Draws that a budget cut are not owed to the next round.
    this.#left.draws = 0;
    this.#left.verifications--;
    if (this.#left.verifications === 0 || this.#pool.waiting === 0) this.#advance();
  }

  #advance(): void {
    this.#left = this.#schedule.next().value ?? null;
    this.#hasVerified = false;
  }
}

/** Costs of 0.1 and 0.3 must give the schedule of 1 and 3, though their quotient falls just short of 3. */
function quotient(a: number, b: number): number {
  return Number((a / b).toPrecision(14));
}

/** The shells of Dughmi, Haghifam and Kalayci (arXiv 2605.17609), without the empty ones. */
export function* adapShells(costs: Costs): Generator<Step, void> {
  const least = Math.min(costs.draw, costs.verify);
  const [draw, verify] = [quotient(costs.draw, least), quotient(costs.verify, least)];
  for (let floor = 1; ; floor *= 2) {
    let [mostDraws, mostVerifications] = [0, 0];
    for (let draws = 1; draw * draws + verify < 2 * floor; draws *= 2) {
      for (let verifications = 1; verifications <= draws; verifications *= 2) {
        const cost = draw * draws + verify * verifications;
        if (cost >= 2 * floor) break;
        if (cost < floor) continue;
        mostDraws = draws;
        mostVerifications = Math.max(mostVerifications, verifications);
      }
    }
    if (mostDraws > 0) yield { draws: 2 * mostDraws, verifications: 6 * mostVerifications };
  }
}

/** How many draws cost as much as one verification. */
export function balancedDraws(costs: Costs): number {
  return Math.max(1, Math.round(quotient(costs.verify, costs.draw)));
}

export function* balancedRounds(costs: Costs, parallel: number): Generator<Step, void> {
  const drawsOfRound = balancedDraws(costs);
  while (true) yield { draws: drawsOfRound * parallel, verifications: parallel, drawsOfRound };
}
