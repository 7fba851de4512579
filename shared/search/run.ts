import {
  type Choose,
  type Costs,
  type CountBudget,
  needsVerifier,
  type Policy,
  SEARCH_LIMITS,
} from "../schemas/search-policies.ts";
import { costOf, greatest, Room, type Spending } from "./budget.ts";
import { chooseBest } from "./choice.ts";
import { Learned } from "./learned.ts";
import type { Plan, Step } from "./plan.ts";
import { type Draw, Pool, type Verdict } from "./pool.ts";
import { adapShells, balancedDraws, balancedRounds, Rounds } from "./rounds.ts";
import { Vote } from "./vote.ts";

export type { Draw, Verdict };

export interface Rules {
  policy: Policy;
  costs: Costs;
  budget: CountBudget;
  /** How many candidates are given, or Infinity. */
  supply: number;
  parallel: number;
  passes: number;
  choose: Choose;
}

export type Move = { type: "draw"; count: number } | { type: "verify"; indexes: number[] };
export type End = { type: "end"; status: "found" | "exhausted" | "budget_reached"; budget?: keyof CountBudget };

export interface Best {
  index: number;
  score: number | null;
  passed: boolean | null;
  votes?: number;
}

/** A budget that several prompts spend. */
export interface Shared extends Spending {
  /** The most that one prompt draws at a turn, so that the others get theirs. */
  drawsOfTurn: number;
}

export const DEFAULT_POLICY = { type: "balanced" } as const satisfies Policy;

const DEFAULT_DRAWS = 16;
const DEFAULT_CONFIDENCE = 0.95;
/** A solved prompt looks for more passes only after the unsolved ones have had their chance. */
const WORTH_OF_ANOTHER_PASS = 1e-6;
/** Repeats use up no verifications, so with no budget on draws only this stops a generator that has nothing new. */
const MOST_REPEATS_IN_ROW = 256;

const FOUND: End = { type: "end", status: "found" };
const EXHAUSTED: End = { type: "end", status: "exhausted" };

function mostDraws({ policy, supply }: Rules): number {
  const most = Math.min(supply, SEARCH_LIMITS.drawsOfPrompt);
  if (policy.type === "adap" || policy.type === "balanced" || policy.type === "learned") return most;
  return Math.min(most, policy.draws ?? (Number.isFinite(supply) ? supply : DEFAULT_DRAWS));
}

function planOf(rules: Rules, pool: Pool): Plan {
  const { policy, costs, parallel } = rules;
  if (policy.type === "adap") return new Rounds(pool, adapShells(costs), policy.early_stop ?? true);
  if (policy.type === "learned" && policy.curve) return new Learned(pool, policy.curve, rules);
  if (policy.type !== "fixed") return new Rounds(pool, balancedRounds(costs, parallel));
  const draws = mostDraws(rules);
  const pair = { draws, verifications: policy.verifications ?? draws };
  return new Rounds(pool, [pair].values(), policy.early_stop ?? true);
}

/** The search for one prompt. `next` changes nothing, so replaying the other calls rebuilds it. */
export class Run {
  readonly rules: Rules;
  readonly #pool = new Pool();
  readonly #plan?: Plan;
  readonly #vote?: Vote;
  #supply: number;
  #isAbandoned = false;

  constructor(rules: Rules) {
    this.rules = rules;
    const { policy } = rules;
    this.#supply = mostDraws(rules);
    if (needsVerifier(policy)) this.#plan = planOf(rules, this.#pool);
    if (policy.type === "majority" || policy.type === "weighted") {
      this.#vote = new Vote(policy.type === "weighted", policy.confidence ?? DEFAULT_CONFIDENCE);
    }
  }

  get budget(): CountBudget {
    return this.rules.budget;
  }

  get drawn(): number {
    return this.#pool.candidates.length;
  }

  get verified(): number {
    return this.#pool.verified;
  }

  get errors(): number {
    return this.#pool.errors;
  }

  get cost(): number {
    return costOf(this.rules.costs, this.drawn, this.verified);
  }

  next(shared?: Shared): Move | End {
    if (this.#isAbandoned) return this.#pool.passes.length > 0 ? FOUND : EXHAUSTED;
    const room = new Room(this.rules.costs, shared ? [this, shared] : [this]);
    const left = Math.min(this.#supply - this.drawn, SEARCH_LIMITS.draws - (shared?.drawn ?? 0));
    const turn = shared?.drawsOfTurn ?? Infinity;
    if (!this.#plan) return this.#nextUnverified(room, left, turn);
    if (this.#pool.passes.length >= this.rules.passes && !this.#plan.isMidBatch) return FOUND;
    const isDry = this.rules.supply === Infinity && this.#pool.repeatsInRow >= MOST_REPEATS_IN_ROW && !room.boundsDraws;
    const move = this.#nextVerified(this.#plan.step(), room, isDry ? 0 : left, turn);
    return move.type === "end" && this.#pool.passes.length > 0 ? FOUND : move;
  }

  addDraws(draws: Draw[]): void {
    if (draws.length === 0) return;
    const candidates = draws.map((draw) => this.#pool.add(draw));
    this.#plan?.onDraws(candidates);
    for (const candidate of candidates) this.#vote?.add(candidate);
  }

  endSupply(): void {
    this.#supply = this.drawn;
  }

  addVerdicts(verdicts: Verdict[]): void {
    for (const verdict of verdicts) if (this.#pool.record(verdict)) this.#plan?.onSettled();
  }

  /** The prompt failed, and gets no more moves. */
  abandon(): void {
    this.#isAbandoned = true;
  }

  best(): Best | null {
    const leader = this.#vote?.leader();
    if (leader) return { index: leader.best.index, score: leader.best.score, passed: null, votes: leader.votes };
    const chosen = chooseBest(this.#pool, this.rules.choose);
    return chosen ? { index: chosen.best.index, score: chosen.best.score, passed: chosen.passed } : null;
  }

  /** The chance of solving the prompt for a unit of cost, or null if a curve could tell but has no score yet. */
  promise(): number | null {
    const { costs } = this.rules;
    if (!this.#plan) return 1 / (this.drawn + 1);
    const worth = this.#pool.passes.length > 0 ? WORTH_OF_ANOTHER_PASS : 1;
    const left = this.#supply - this.drawn;
    // A round of nothing but repeats has failed too, though nothing was verified.
    const tries = this.verified + (this.#pool.waiting > 0 ? 0 : this.#pool.repeatsInRow / balancedDraws(costs));
    if (this.#plan instanceof Learned) {
      const promise = this.#plan.promise(left > 0, tries);
      return promise === null ? null : worth * promise;
    }
    const step = this.#plan.step();
    if (!step?.verifications) return 0;
    const cost = costOf(costs, Math.min(step.draws, left) / step.verifications, 1);
    // Laplace's rule of succession.
    return worth / (tries + 2) / cost;
  }

  #nextUnverified(room: Room, left: number, turn: number): Move | End {
    const needed = this.#vote ? this.#vote.drawsToSafety(left) : left;
    if (needed <= 0) {
      const hasChoice = this.#vote ? this.#vote.leader() : this.#pool.candidates.some(({ score }) => score !== null);
      return hasChoice ? FOUND : EXHAUSTED;
    }
    return drawUnverified(room, Math.min(Math.max(needed, this.rules.parallel), left, turn));
  }

  #nextVerified(step: Step | null, room: Room, left: number, turn: number): Move | End {
    const { waiting } = this.#pool;
    if (left <= 0 && (!step || waiting === 0)) return EXHAUSTED;
    // Only a fixed pair ends by itself, and it has draws left only if a budget cut them.
    if (!step) return budgetReached(room.obstacle(left, 0) ?? room.obstacle(left, 1) ?? "max_draws");
    if (!room.couldEverVerify) {
      const isFirstAsk = this.drawn === 0 || this.#plan instanceof Rounds;
      const count = isFirstAsk ? Math.min(step.draws, left, turn) : 0;
      return count > 0 ? drawUnverified(room, count) : budgetReached(room.obstacle(0, 1) ?? room.obstacle(1, 1));
    }
    const { draws, verifications } = affordableRounds(step, room, left);
    const allowance = waiting > 0 ? turn * (this.verified + 1) - this.drawn : turn;
    // Draws that were all repeats leave nothing to verify, so the round is drawn again.
    const wanted = waiting > 0 || draws > 0 ? draws : (step.drawsOfRound ?? 1);
    const count = greatest(Math.min(wanted, left, allowance), (count) => room.fits(count, 1));
    if (count > 0) return { type: "draw", count };
    const calls = greatest(Math.min(verifications, waiting, this.rules.parallel), (count) => room.fits(0, count));
    if (calls > 0) return { type: "verify", indexes: this.#pool.top(calls).map(({ index }) => index) };
    return budgetReached(room.obstacle(waiting > 0 ? 0 : 1, 1));
  }
}

function budgetReached(budget: keyof CountBudget | undefined): End {
  return { type: "end", status: "budget_reached", budget };
}

function drawUnverified(room: Room, wanted: number): Move | End {
  const count = greatest(wanted, (count) => room.fits(count, 0));
  return count > 0 ? { type: "draw", count } : budgetReached(room.obstacle(1, 0));
}

/** Of several rounds in one, as many as can be paid for in full, and at least one. */
function affordableRounds(step: Step, room: Room, left: number): Step {
  const { draws, verifications, drawsOfRound } = step;
  if (drawsOfRound === undefined || verifications === 1 || draws === 0) return step;
  const drawsFor = (rounds: number) => Math.min(left, Math.max(0, draws - (verifications - rounds) * drawsOfRound));
  const mostDraws = greatest(Math.min(draws, left), (count) => room.fits(count, 0));
  // With draws alone running short, the verifications still go side by side.
  const isShortOfDraws = room.obstacle(mostDraws + 1, 0) === "max_draws" && room.fits(mostDraws, verifications);
  if (isShortOfDraws) return step;
  const rounds = Math.max(
    1,
    greatest(verifications, (count) => room.fits(drawsFor(count), count)),
  );
  return { draws: drawsFor(rounds), verifications: rounds };
}
