import fc from "fast-check";
import { expect, test } from "vitest";
import { seededRandom } from "../../cli/replay/random.ts";
import { type Costs, type CountBudget, needsVerifier, type Policy } from "../../shared/schemas/search-policies.ts";
import { Allocation } from "../../shared/search/allocation.ts";
import type { Draw, Move, Run, Verdict } from "../../shared/search/run.ts";
import { newRun } from "../support/search-runs.ts";

const upTo = (max: number, min = 0) => fc.integer({ min, max });
const optional = <Value>(values: fc.Arbitrary<Value>) => fc.option(values, { freq: 2 });
const cost = fc.constantFrom(0.1, 0.3, 0.7, 1, 1.1, 10, 1e-12, 1e15);
const budget = fc.record({
  max_cost: optional(upTo(600).map((tenths) => tenths / 10)),
  max_draws: optional(upTo(60)),
  max_verifications: optional(upTo(12)),
});
const early_stop = optional(fc.boolean());
const draws = optional(upTo(30, 1));
const curve = fc.record({ intercept: upTo(3, -9), slope: upTo(6), spread: upTo(2) });
const policy: fc.Arbitrary<Policy> = fc.oneof(
  fc.record({ type: fc.constant("adap" as const), early_stop }),
  fc.record({ type: fc.constant("balanced" as const) }),
  fc.record({ type: fc.constant("learned" as const), curve }),
  fc.record({ type: fc.constant("fixed" as const), draws, verifications: draws, early_stop }),
  fc.record({ type: fc.constantFrom("best_of_n", "majority", "weighted"), draws }),
);
const rules = fc.record({
  policy,
  costs: fc.record({ draw: cost, verify: cost }),
  budget,
  supply: fc.oneof(upTo(40), fc.constant(Infinity)),
  parallel: fc.constantFrom(1, 1, 3, 8),
  passes: upTo(2, 1),
});

type Answer = { draws: Draw[]; isLast: boolean } | { verdicts: Verdict[] };

/** A world with short draws, a supply that dries up, repeats, missing scores and errors. */
function answerTo(move: Move, drawn: number, random: () => number): Answer {
  if (move.type === "verify") {
    const passed = () => (random() < 0.2 ? null : random() < 0.1);
    return { verdicts: move.indexes.map((index) => ({ index, passed: passed(), isTransient: random() < 0.5 })) };
  }
  const count = Math.min(50, random() < 0.2 ? Math.floor(random() * move.count) : move.count);
  const draws = Array.from({ length: count }, (_, at) => ({
    score: random() < 0.1 ? null : Math.round(8 * random()) / 2 - 2,
    repeatOf: drawn + at > 0 && random() < 0.3 ? 0 : undefined,
    answer: random() < 0.5 ? 0 : random() < 0.5 ? null : drawn + at,
  }));
  return { draws, isLast: drawn > 60 || random() < 0.03 };
}

function tellRun(run: Run, answer: Answer) {
  if ("verdicts" in answer) return run.addVerdicts(answer.verdicts);
  run.addDraws(answer.draws);
  if (answer.isLast) run.endSupply();
}

function tell(allocation: Allocation, prompt: number, answer: Answer) {
  if ("verdicts" in answer) return allocation.addVerdicts(prompt, answer.verdicts);
  allocation.addDraws(prompt, answer.draws);
  if (answer.isLast) allocation.endSupply(prompt);
}

function expectWithin(limits: CountBudget, costs: Costs, spent: { drawn: number; verified: number }, moves: Move[]) {
  let { drawn, verified } = spent;
  for (const move of moves) {
    if (move.type === "draw") drawn += move.count;
    else verified += move.indexes.length;
  }
  expect(drawn).toBeLessThanOrEqual(limits.max_draws ?? Infinity);
  expect(verified).toBeLessThanOrEqual(limits.max_verifications ?? Infinity);
  expect(drawn * costs.draw + verified * costs.verify).toBeLessThanOrEqual(limits.max_cost ?? Infinity);
}

test("no budget is exceeded, even by all the moves in flight, and a rebuilt search makes the same moves", () => {
  const property = fc.property(rules, budget, upTo(5, 1), upTo(6, 1), fc.nat(), (own, shared, count, width, seed) => {
    const random = seededRandom(seed);
    const start = () => Array.from({ length: count }, () => newRun(own));
    const runs = start();
    const allocation = new Allocation(runs, shared);
    const log: [number, Answer][] = [];
    for (let moves = allocation.next(width); Array.isArray(moves); moves = allocation.next(width)) {
      if (random() < 0.2) {
        const rebuilt = new Allocation(start(), shared);
        for (const [prompt, answer] of log) tell(rebuilt, prompt, answer);
        expect(rebuilt.next(width)).toEqual(moves);
        expect(allocation.next(width)).toEqual(moves);
      }
      expectWithin(
        shared,
        own.costs,
        allocation,
        moves.map(({ move }) => move),
      );
      expect(new Set(moves.map(({ prompt }) => prompt)).size).toBe(Math.min(width, moves.length));
      for (const { prompt, move } of moves) {
        const run = runs[prompt] as Run;
        expectWithin(own.budget, own.costs, run, [move]);
        const [size, most] =
          move.type === "draw" ? [move.count, own.supply - run.drawn] : [move.indexes.length, own.parallel];
        expect(Number.isInteger(size) && size >= 1 && size <= most).toBe(true);
        const answer = answerTo(move, run.drawn, random);
        log.push([prompt, answer]);
        tell(allocation, prompt, answer);
      }
    }
    for (const [prompt, run] of runs.entries()) {
      const end = allocation.endOf(prompt);
      expect(end).not.toBeNull();
      if (needsVerifier(own.policy)) expect(end?.status === "found").toBe(run.best()?.passed === true);
      if (end?.status !== "budget_reached") continue;
      expect(end.budget && (shared[end.budget] ?? own.budget[end.budget])).toBeTypeOf("number");
    }
  });
  fc.assert(property, { seed: 8, numRuns: 2000 });
});

test("one prompt under a shared budget moves as it would under its own", () => {
  const property = fc.property(rules, fc.nat(), (own, seed) => {
    const random = seededRandom(seed);
    const run = newRun(own);
    const allocation = new Allocation([newRun({ ...own, budget: {} })], own.budget);
    for (let move = run.next(); move.type !== "end"; move = run.next()) {
      expect(allocation.next(4)).toEqual([{ prompt: 0, move }]);
      const answer = answerTo(move, run.drawn, random);
      tellRun(run, answer);
      tell(allocation, 0, answer);
    }
    expect(allocation.next(4)).toEqual(run.next());
  });
  fc.assert(property, { seed: 8, numRuns: 2000 });
});
