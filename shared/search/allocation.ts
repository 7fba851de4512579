import { type Costs, type CountBudget, needsVerifier, SEARCH_LIMITS } from "../schemas/search-policies.ts";
import { costOf, greatest, Room } from "./budget.ts";
import { Heap } from "./heap.ts";
import { descending } from "./pool.ts";
import { balancedDraws } from "./rounds.ts";
import type { Draw, End, Move, Run, Shared, Verdict } from "./run.ts";

interface Entry {
  prompt: number;
  promise: number | null;
}

/** Under a budget, a prompt this many times less promising than the best that draws is not taken along. */
const WIDEST_GAP = 4;
const LEAST_OF_ROUND = 0.25;

function byPromise(a: Entry, b: Entry): number {
  return descending(a.promise, b.promise) || a.prompt - b.prompt;
}

/** An even share of the draws, so that a short budget reaches every prompt before it is spent on a few. */
function drawsOfTurn(prompts: number, costs: Costs, budget: CountBudget, isVerifying: boolean): number {
  const shareOf = (limits: CountBudget, verifications: number): number => {
    const room = new Room(costs, [{ budget: limits, drawn: 0, verified: 0 }]);
    return Math.floor(greatest(SEARCH_LIMITS.draws, (count) => room.fits(count, verifications)) / prompts);
  };
  const byCost = shareOf({ max_cost: budget.max_cost }, isVerifying ? prompts : 0);
  // With too few draws the ranker has no choice, and the dear verifications are wasted.
  const least = isVerifying ? Math.ceil(balancedDraws(costs) * LEAST_OF_ROUND) : 0;
  return Math.max(1, Math.min(shareOf({ max_draws: budget.max_draws }, 0), Math.max(least, byCost)));
}

/** Spends one budget on many prompts, the most promising first. All have the same policy and costs. */
export class Allocation {
  drawn = 0;
  verified = 0;
  readonly #costs: Costs;
  readonly #isVerifying: boolean;
  readonly #drawsOfTurn: number;
  readonly #known = new Heap(byPromise);
  /** Prompts that a curve has not seen a score of. They promise what the others did at first sight. */
  readonly #unseen = new Heap(byPromise);
  readonly #firstSights = { count: 0, mean: Infinity };
  /** Each prompt's valid entry. The heaps keep outdated ones until they come to the top. */
  readonly #entries: Entry[] = [];
  readonly #changed: Set<number>;
  readonly #runs: Run[];
  readonly #budget: CountBudget;

  constructor(runs: Run[], budget: CountBudget) {
    this.#runs = runs;
    this.#budget = budget;
    const rules = runs[0]?.rules;
    this.#costs = rules?.costs ?? { draw: 1, verify: 1 };
    const spendings = [budget, rules?.budget ?? {}].map((budget) => ({ budget, drawn: 0, verified: 0 }));
    this.#isVerifying = !!rules && needsVerifier(rules.policy) && new Room(this.#costs, spendings).couldEverVerify;
    this.#drawsOfTurn = drawsOfTurn(runs.length, this.#costs, budget, this.#isVerifying);
    this.#changed = new Set(runs.keys());
  }

  get cost(): number {
    return costOf(this.#costs, this.drawn, this.verified);
  }

  /** Up to `width` moves, each of another prompt, which the budget allows all together. */
  next(width: number): { prompt: number; move: Move }[] | End {
    for (const prompt of this.#changed) this.#file({ prompt, promise: this.#run(prompt).promise() });
    this.#changed.clear();
    const promised = this.#shared();
    const moves: { prompt: number; move: Move }[] = [];
    const taken: Entry[] = [];
    const hasBudget = Object.values(this.#budget).some((limit) => limit != null);
    let least = 0;
    while (moves.length < width) {
      const entry = this.#take();
      if (!entry) break;
      const { prompt } = entry;
      const move = this.#run(prompt).next(promised);
      // What is spent only grows, so a prompt that cannot move now never will.
      if (move.type === "end" && this.#run(prompt).next(this.#shared()).type === "end") continue;
      taken.push(entry);
      const promise = entry.promise ?? this.#firstSights.mean;
      if (move.type === "end" || promise < least) break;
      moves.push({ prompt, move });
      if (move.type === "verify") promised.verified += move.indexes.length;
      else {
        promised.drawn += move.count;
        // Candidates that nobody can pay to verify solve nothing.
        if (this.#isVerifying) promised.verified++;
        if (hasBudget && promise < Infinity) least = Math.max(least, promise / WIDEST_GAP);
      }
    }
    for (const entry of taken) this.#file(entry);
    return moves.length > 0 ? moves : this.#end();
  }

  /** How a prompt has ended, if it has, by its own budget or by the shared one. */
  endOf(prompt: number): End | null {
    const move = this.#run(prompt).next(this.#shared());
    return move.type === "end" ? move : null;
  }

  addDraws(prompt: number, draws: Draw[]): void {
    const run = this.#change(prompt);
    const isUnseen = run.drawn === 0 && run.promise() === null;
    run.addDraws(draws);
    this.drawn += draws.length;
    const promise = isUnseen ? run.promise() : null;
    if (promise === null) return;
    const sights = this.#firstSights;
    sights.mean = sights.count === 0 ? promise : sights.mean + (promise - sights.mean) / (sights.count + 1);
    sights.count++;
  }

  endSupply(prompt: number): void {
    this.#change(prompt).endSupply();
  }

  addVerdicts(prompt: number, verdicts: Verdict[]): void {
    this.#change(prompt).addVerdicts(verdicts);
    this.verified += verdicts.length;
  }

  abandon(prompt: number): void {
    this.#change(prompt).abandon();
  }

  /** `found` only if every prompt is. */
  #end(): End {
    const ends = this.#runs.flatMap((_, prompt) => this.endOf(prompt) ?? []);
    const withStatus = (wanted: End["status"]) => ends.find(({ status }) => status === wanted);
    return withStatus("budget_reached") ?? withStatus("exhausted") ?? ends[0] ?? { type: "end", status: "exhausted" };
  }

  #shared(): Shared {
    return { budget: this.#budget, drawn: this.drawn, verified: this.verified, drawsOfTurn: this.#drawsOfTurn };
  }

  #file(entry: Entry): void {
    this.#entries[entry.prompt] = entry;
    (entry.promise === null ? this.#unseen : this.#known).push(entry);
  }

  #take(): Entry | undefined {
    for (const heap of [this.#known, this.#unseen]) {
      while (heap.top && heap.top !== this.#entries[heap.top.prompt]) heap.pop();
    }
    const isKnownBetter = (this.#known.top?.promise ?? -1) >= this.#firstSights.mean;
    const heap = isKnownBetter || !this.#unseen.top ? this.#known : this.#unseen;
    const { top } = heap;
    heap.pop();
    return top;
  }

  #change(prompt: number): Run {
    this.#changed.add(prompt);
    return this.#run(prompt);
  }

  #run(prompt: number): Run {
    const run = this.#runs[prompt];
    if (!run) throw new Error(`There is no prompt ${prompt}.`);
    return run;
  }
}
