import type { Costs, Curve } from "../schemas/search-policies.ts";
import { costOf } from "./budget.ts";
import { chanceOf, type Optimum, solveOptimum } from "./optimum.ts";
import type { Plan, Step } from "./plan.ts";
import type { Candidate, Pool } from "./pool.ts";
import { balancedDraws, balancedRounds, Rounds } from "./rounds.ts";

/** The curve is given up once a prompt has cost this many times what it promised. */
const PATIENCE = 4;
/** A curve that lets nothing through is put to the test once draws have cost this many verifications. */
const LONGEST_WAIT = 32;
/** Draws come in batches of this share of the expected cost, half of which is wasted at the end. */
const BATCH_SHARE = 0.08;
/** The optimum is solved again when the mean score has moved by this many spreads. */
const MEAN_TOLERANCE = 0.02;

/** Verifies the candidates that the curve says are worth it, and otherwise draws. */
export class Learned implements Plan {
  readonly isMidBatch = false;
  #scores = 0;
  #mean = 0;
  #solved?: Optimum & { mean: number };
  #drawsSinceVerdict = 0;
  #fallback?: Rounds;
  readonly #pool: Pool;
  readonly #curve: Curve;
  readonly #rules: { costs: Costs; parallel: number; passes: number };

  constructor(pool: Pool, curve: Curve, rules: { costs: Costs; parallel: number; passes: number }) {
    this.#pool = pool;
    this.#curve = curve;
    this.#rules = rules;
  }

  step(): Step | null {
    if (this.#fallback) return this.#fallback.step();
    const { costs, parallel } = this.#rules;
    if (!this.#solved) return { draws: parallel, verifications: parallel };
    const { cost, share } = this.#solved;
    const worthy = this.#pool.top(parallel).filter(({ score }) => this.#chance(score) * cost >= costs.verify).length;
    if (worthy > 0) return { draws: 0, verifications: worthy };
    if (this.#pool.waiting > 0 && this.#drawsSinceVerdict * costs.draw >= LONGEST_WAIT * costs.verify) {
      return { draws: 0, verifications: 1 };
    }
    // One early score says little about the mean, so a batch at most doubles the pool.
    const batch = Math.min((BATCH_SHARE * cost) / costs.draw, 1 / share, this.#pool.candidates.length);
    const draws = parallel === 1 ? batch : parallel * Math.min(1 / share, balancedDraws(costs));
    return { draws: Math.max(1, Math.round(draws)), verifications: parallel };
  }

  onDraws(candidates: Candidate[]): void {
    for (const { score } of candidates) {
      if (score !== null) this.#mean += (score - this.#mean) / ++this.#scores;
    }
    this.#drawsSinceVerdict += candidates.length;
    const hasMoved = !this.#solved || Math.abs(this.#mean - this.#solved.mean) > MEAN_TOLERANCE * this.#curve.spread;
    if (this.#scores > 0 && hasMoved) {
      this.#solved = { ...solveOptimum(this.#curve, this.#mean, this.#rules.costs), mean: this.#mean };
    }
    if (this.#fallback) this.#fallback.onDraws(candidates);
    else this.#reconsider();
  }

  onSettled(): void {
    this.#drawsSinceVerdict = 0;
    if (this.#fallback) this.#fallback.onSettled();
    else this.#reconsider();
  }

  /** Passes for a unit of cost, or null until there is a score to go by. */
  promise(canDraw: boolean, tries: number): number | null {
    if (this.#pool.candidates.length === 0) return null;
    const ofBest = this.#chance(this.#pool.top(1)[0]?.score ?? null) / this.#rules.costs.verify;
    const ofDrawing = canDraw && this.#solved ? 1 / this.#solved.cost : 0;
    // Prompts differ in ways that scores do not show, and a few lucky scores flatter the mean, so failures weigh heavily.
    return Math.max(ofBest, ofDrawing) / (1 + tries) ** 2;
  }

  #chance(score: number | null): number {
    return score === null ? 0 : chanceOf(this.#curve, score);
  }

  #reconsider(): void {
    const { costs, parallel, passes } = this.#rules;
    const promised = (this.#solved?.cost ?? Infinity) * Math.max(passes, parallel);
    const spent = costOf(costs, this.#pool.candidates.length, this.#pool.verified);
    if (Number.isFinite(promised) && spent <= PATIENCE * promised) return;
    this.#fallback = new Rounds(this.#pool, balancedRounds(costs, parallel));
  }
}
