import { expect, test } from "vitest";
import { gaussian, INSTANCES, type Instance, mixOf, poolOf } from "../../bench/search/instances.ts";
import { seededRandom } from "../../cli/replay/random.ts";
import { play, playAll, runFor, type Trial } from "../../cli/replay/trials.ts";
import { type CountBudget, type Policy, SEARCH_LIMITS } from "../../shared/schemas/search-policies.ts";
import { Allocation } from "../../shared/search/allocation.ts";
import type { Run } from "../../shared/search/run.ts";
import { newRun, scored } from "../support/search-runs.ts";

const costs = { draw: 1, verify: 10 };
const BALANCED = { type: "balanced" } as const;
const solved = (runs: Run[]) => runs.filter((run) => run.best()?.passed).length;
const alike = (count: number, passed: boolean): Trial[] => Array(count).fill(Array(100).fill({ score: 0, passed }));

function shared(trials: Trial[], policy: Policy, budget: CountBudget, width = 16) {
  const runs = trials.map((trial) => runFor(trial, { policy, costs, budget: {} }));
  playAll(new Allocation(runs, budget), runs, trials, width);
  return runs;
}

function even(trials: Trial[], policy: Policy, max_cost: number) {
  return trials.map((trial) => {
    const run = runFor(trial, { policy, costs, budget: { max_cost } });
    play(run, trial);
    return run;
  });
}

test("one budget solves more than an even split of it", () => {
  const trials = mixOf(20, seededRandom(1));
  const runs = shared(trials, BALANCED, { max_cost: 100 * trials.length });
  expect(solved(runs)).toBeGreaterThan(1.1 * solved(even(trials, BALANCED, 100)));
});

test("under a curve, prompts that score low wait", () => {
  const random = seededRandom(2);
  const instance = INSTANCES.find(({ name }) => name === "slope 2 at 0.02") as Instance;
  const trials = Array.from({ length: 400 }, (_, at) =>
    poolOf(instance, 200, random, (at % 2 ? 1 : -3) + gaussian(random) / 4),
  );
  const runs = shared(trials, { type: "learned", curve: { intercept: -5.6, slope: 2, spread: 1 } }, { max_cost: 6000 });
  const spentOn = (side: number) => runs.reduce((cost, run, at) => cost + (at % 2 === side ? run.cost : 0), 0);
  expect(spentOn(1)).toBeGreaterThan(10 * spentOn(0));
  expect(solved(runs)).toBeGreaterThan(1.5 * solved(shared(trials, BALANCED, { max_cost: 6000 })));
});

test("a wide search does not spend a small budget on draws alone", () => {
  // The shortest round is 3 draws and a verification.
  expect(solved(shared(alike(100, true), BALANCED, { max_cost: 100 }, 64))).toBe(7);
});

test("a budget too short for whole rounds still reaches every prompt", () => {
  expect(solved(shared(alike(20, true), BALANCED, { max_cost: 20 * 15 }))).toBe(20);
});

test("a prompt that has failed waits for those not yet tried", () => {
  const runs = shared([...alike(2, false), ...alike(3, true)], BALANCED, { max_cost: 100 }, 1);
  expect(runs.map(({ verified }) => verified)).toEqual([1, 1, 1, 1, 1]);
});

test("scarce draws are spread over the prompts", () => {
  expect(solved(shared(alike(20, true), BALANCED, { max_draws: 40 }))).toBe(20);
  const runs = shared(alike(20, true), { type: "best_of_n" }, { max_cost: 40 });
  expect(runs.map(({ drawn }) => drawn)).toEqual(Array(20).fill(2));
});

test("an abandoned prompt gets no more moves, and the others go on", () => {
  const allocation = new Allocation([newRun(), newRun()], {});
  allocation.addDraws(0, scored(1));
  allocation.abandon(0);
  expect(allocation.next(8)).toEqual([{ prompt: 1, move: { type: "draw", count: 10 } }]);
});

test("the most prompts stop at the most draws, each with its share", () => {
  const runs = shared(alike(SEARCH_LIMITS.prompts, false), BALANCED, { max_cost: 1e9 }, 1);
  expect(new Set(runs.map(({ drawn, verified }) => `${drawn} ${verified}`))).toEqual(new Set(["20 20"]));
});

test.for([BALANCED, { type: "learned", curve: { intercept: -2, slope: 0, spread: 1 } }] as Policy[])(
  "under $type, a prompt that only repeats itself does not take the others' budget",
  (policy) => {
    const stuck = Array.from({ length: 5000 }, (_, at) => ({ score: 0, passed: false, repeatOf: at ? 0 : undefined }));
    const slow = Array.from({ length: 300 }, (_, at) => ({ score: -at, passed: at === 19 }));
    expect(solved(shared([stuck, slow, slow], policy, { max_cost: 2000 }))).toBe(2);
  },
);
