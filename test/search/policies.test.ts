import { describe, expect, test } from "vitest";
import { type Policy, SEARCH_LIMITS } from "../../shared/schemas/search-policies.ts";
import { adapShells } from "../../shared/search/rounds.ts";
import { finish, finishOn, newRun, scored } from "../support/search-runs.ts";

const ADAP = { type: "adap" } as const;
const CURVE = { intercept: -4, slope: 2, spread: 1 };
const VERIFYING: Policy[] = [ADAP, { type: "balanced" }, { type: "learned", curve: CURVE }, { type: "fixed" }];

describe("adap", () => {
  test.each([
    [1, 1, "4,6 8,12 16,24 32,48"],
    [1, 10, "8,6 32,12 64,24 128,48"],
    [1, 30, "2,6 64,12 128,24 256,48"],
    [1, 100, "32,6 256,12 512,24"],
    [10, 1, "2,6 4,12 8,24"],
    [0.001, 0.03, "2,6 64,12 128,24 256,48"],
  ])("has the published shells at %d : %d", (draw, verify, table) => {
    const shells = adapShells({ draw, verify });
    const first = table.split(" ").map(() => Object.values(shells.next().value ?? {}).join());
    expect(first.join(" ")).toBe(table);
  });

  test("has the same shells in any unit", () => {
    expect(adapShells({ draw: 0.1, verify: 0.3 }).next()).toEqual(adapShells({ draw: 1, verify: 3 }).next());
  });

  test.each([
    [undefined, 130],
    [false, 220],
  ])("costs the worked example with early_stop %s", (early_stop, cost) => {
    const run = newRun({ policy: { type: "adap", early_stop } });
    const result = finish(run, { verdict: (_, call) => call === 9 });
    expect(result).toMatchObject({ cost, end: { status: "found" }, best: { index: 8, passed: true } });
    expect(result.moves.slice(0, 9)).toEqual([8, [0], [1], [2], [3], [4], [5], 32, [6]]);
  });
});

describe("balanced", () => {
  test("draws a verification's worth, and verifies the best of the whole pool", () => {
    const { moves } = finishOn(scored(5, 9, 7, 1, 2, 3, 8), { costs: { draw: 2, verify: 5.2 } });
    expect(moves).toEqual([3, [1], 3, [2], 1, [6], [0], [5], [4], [3]]);
  });

  test("draws one where draws are dearer", () => {
    expect(finishOn(scored(1, 2), { costs: { draw: 10, verify: 1 } }).moves).toEqual([1, [0], 1, [1]]);
  });

  test("takes several rounds at once, and only as many as it can verify", () => {
    const { moves } = finish(newRun({ parallel: 3, budget: { max_cost: 100 } }));
    expect(moves).toEqual([30, [0, 1, 2], 20, [3, 4]]);
  });

  test("asks again for the rest of a short draw", () => {
    const run = newRun();
    run.addDraws(scored(1, 2, 3));
    expect(run.next()).toEqual({ type: "draw", count: 7 });
    run.endSupply();
    expect(run.next()).toEqual({ type: "verify", indexes: [2] });
  });
});

describe("fixed", () => {
  test("verifies its K best and no more", () => {
    const result = finishOn(scored(1, 4, 3, 2, 9), { policy: { type: "fixed", draws: 4, verifications: 2 } });
    expect(result).toMatchObject({
      moves: [4, [1], [2]],
      end: { status: "exhausted" },
      best: { index: 3, passed: null },
    });
  });

  test("draws 16 from a generator, and without early stop pays for them all", () => {
    expect(finish(newRun({ policy: { type: "fixed", early_stop: false } }), { verdict: () => true }).cost).toBe(176);
  });
});

describe("learned", () => {
  const policy = { type: "learned", curve: CURVE } as const;

  test("is the default without a curve", () => {
    const budget = { max_cost: 200 };
    expect(finish(newRun({ policy: { type: "learned" }, budget }))).toEqual(finish(newRun({ budget })));
  });

  test("verifies a good first draw at once, and passes over poor ones", () => {
    expect(finishOn(scored(3, 0, 0), { policy }, () => true).moves).toEqual([1, [0]]);
    const { moves } = finishOn(scored(-1, 0, -1, 3, 0, 0), { policy }, () => true);
    expect(moves.filter(Array.isArray)).toEqual([[3]]);
  });

  test("gives up a curve that promises too much", () => {
    const { moves } = finish(newRun({ policy, budget: { max_cost: 125 } }), { draw: () => ({ score: 9 }) });
    expect(moves).toEqual([1, [0], 1, [1], 1, [2], 1, [3], 1, 10, [4], 10, [5], 10, [6], 10, [7]]);
  });

  test.each([
    { intercept: -1e6, slope: 0, spread: 1 },
    { intercept: -400, slope: 100, spread: 1 },
    { intercept: 0, slope: 1e308, spread: 1e308 },
  ])("still verifies under the curve %j", (curve) => {
    const run = newRun({ policy: { type: "learned", curve }, budget: { max_cost: 5000 } });
    const result = finish(run, { draw: (index) => ({ score: Math.sin(index) - 0.5 }), verdict: () => true });
    expect(result.end.status).toBe("found");
    expect(result.cost).toBeLessThan(700);
  });
});

describe.each(VERIFYING)("$type", (policy) => {
  const inOneDraw = { policy, costs: { draw: 1, verify: 1000 } };
  const verifiedIn = (moves: (number | number[])[]) => moves.filter(Array.isArray).flat();

  test("goes on verifying when the supply ends, missing scores last and ties in order", () => {
    const { moves, end, best } = finishOn(scored(null, -5, -3, -5, Number.NaN), inOneDraw);
    expect(verifiedIn(moves)).toEqual([2, 1, 3, 0, 4]);
    expect([end.status, best]).toEqual(["exhausted", { index: 2, score: -3, passed: false }]);
  });

  test("verifies a repeat once, and counts it as one pass", () => {
    const draws = [{ score: -3 }, { score: -3, repeatOf: 0 }, { score: -4 }, { score: -5 }];
    const { moves, cost } = finishOn(draws, { ...inOneDraw, passes: 2 }, () => true);
    expect(verifiedIn(moves)).toEqual([0, 2]);
    expect(cost).toBe(2004);
  });

  test("does not take an error for a failure, and tries a transient one once more", () => {
    const run = newRun({ ...inOneDraw, supply: 3 });
    const { moves, best } = finish(run, {
      draw: (index) => ({ score: -5 - index }),
      verdict: (index) => (index === 0 ? false : { passed: null, isTransient: index === 1 }),
    });
    expect(verifiedIn(moves)).toEqual([0, 1, 1, 2]);
    expect([run.verified, run.errors, best]).toEqual([4, 3, { index: 1, score: -6, passed: null }]);
  });

  test("leaves room for a verification", () => {
    const run = newRun({ policy, budget: { max_cost: 13 } });
    expect(finish(run).end).toEqual({ type: "end", status: "budget_reached", budget: "max_cost" });
    expect([run.drawn, run.verified]).toEqual([3, 1]);
  });

  test.each([{ max_cost: 10 }, { max_verifications: 0 }])("has an unverified best under %j", (budget) => {
    const { moves, end, best } = finish(newRun({ policy, budget }));
    expect(moves).toHaveLength(1);
    expect([end.budget, best]).toEqual([Object.keys(budget)[0], { index: 0, score: -0, passed: null }]);
  });

  test.each([
    { draw: 1e-12, verify: 1e15 },
    { draw: 1e15, verify: 1e-12 },
  ])("ends by itself at the costs %j", (costs) => {
    const run = newRun({ policy, costs });
    expect(finish(run).end.status).toBe("exhausted");
    expect([run.drawn, run.verified]).toEqual(
      Array(2).fill(policy.type === "fixed" ? 16 : SEARCH_LIMITS.drawsOfPrompt),
    );
  });
});

test("a repeat that outranks its twin stands for both", () => {
  const draws = [{ score: 1 }, { score: 5 }, { score: 9, repeatOf: 0 }];
  expect(finishOn(draws, {}, () => false).moves).toEqual([3, [2], [1]]);
});

test("a verdict that was not asked for twice is refused", () => {
  const run = newRun({ supply: 1 });
  finish(run);
  expect(() => run.addVerdicts([{ index: 0, passed: true }])).toThrow("not waiting");
});

describe("among passes", () => {
  const draws = [
    { score: 9, logprob: -1 },
    { score: 8 },
    { score: 7, logprob: -30 },
    { score: 6, logprob: -40 },
    { score: 5, logprob: -20 },
    { score: 4, logprob: -99 },
  ];
  const verdict = (index: number) => ({ passed: index < 5, score: [9, 9, 2, 1, 3, 9][index] });

  test.each([
    ["reward", 0],
    ["surprisal", 3],
    ["surprisal_top3", 4],
  ] as const)("%s chooses, though fewer passed than were wanted", (choose, index) => {
    expect(finishOn(draws, { choose, passes: 6 }, verdict)).toMatchObject({
      end: { status: "found" },
      best: { index },
    });
  });
});
