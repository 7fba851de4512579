import fc from "fast-check";
import { expect, test } from "vitest";
import type { Policy } from "../../shared/schemas/search-policies.ts";
import { chanceOfLead } from "../../shared/search/vote.ts";
import { finish, finishOn, newRun, scored } from "../support/search-runs.ts";

/** A letter is an answer, and a dash is none. */
function ballots(answers: string, scores: (number | null)[] = []) {
  return [...answers].map((answer, index) => ({
    score: scores[index] ?? null,
    answer: answer === "-" ? null : answers.indexOf(answer),
  }));
}

test("best_of_n takes the best score, and verifies nothing", () => {
  const result = finishOn(scored(null, 2, 7, 7, 9), { policy: { type: "best_of_n", draws: 4 } });
  expect(result).toMatchObject({ moves: [4], end: { status: "found" }, best: { index: 2, passed: null }, cost: 4 });
});

test("best_of_n has found nothing when nothing has a score", () => {
  expect(finishOn(scored(null, null), { policy: { type: "best_of_n" } }).end.status).toBe("exhausted");
});

// scipy.stats.beta.sf(0.5, ahead + 1, behind + 1)
test.each([
  [3, 0, 0.9375],
  [4, 0, 0.96875],
  [6, 1, 0.96484375],
  [1100, 1000, 0.98544],
])("a lead of %d to %d is real with the chance %d", (ahead, behind, chance) => {
  expect(chanceOfLead(ahead, behind)).toBeCloseTo(chance, 4);
});

test.each([
  ["aaaaaaaaaaaaaaaa", undefined, [4]],
  ["abaaaaaaaaaaaaaa", undefined, [4, 3]],
  ["aaaaaaaaaaaaaaaa", 1, [9]],
  ["aab", undefined, [2]],
])("the majority of %s at confidence %s draws no more than it needs", (answers, confidence, moves) => {
  const result = finishOn(ballots(answers), { policy: { type: "majority", confidence } });
  expect(result).toMatchObject({ moves, end: { status: "found" }, best: { index: 0 } });
});

test("a vote gives the best-scored of its answer, and a tie goes to the best score", () => {
  const policy = { type: "majority" } as const;
  expect(finishOn(ballots("a-b-b-", [9, 9, 1, 9, 2, 9]), { policy }).best).toMatchObject({ index: 4, votes: 2 });
  expect(finishOn(ballots("abab", [1, 2, 3, 4]), { policy }).best).toMatchObject({ index: 3, votes: 2 });
});

test("a vote with no answer is exhausted, and one that a budget cuts says so", () => {
  const policy = { type: "majority" } as const;
  expect(finishOn(ballots("---"), { policy }).end.status).toBe("exhausted");
  const cut = finishOn(ballots("abababab"), { policy, budget: { max_draws: 3 } });
  expect(cut).toMatchObject({ end: { status: "budget_reached", budget: "max_draws" }, best: { votes: 2 } });
});

test("parallel is a vote's least draw", () => {
  const run = newRun({ policy: { type: "majority" }, parallel: 8 });
  expect(finish(run, { draw: () => ({ score: null, answer: 0 }) }).moves).toEqual([8]);
});

test.each([
  ["probabilities", [0.2, 0.2, 0.9], 2],
  ["probabilities", [0.5, 0.5, 0.9], 0],
  ["logits", [-3, -3, 2], 2],
  ["logits that are all negative", [-5, -5, -4.5], 0],
  ["logits that are all positive", [4, 4, 90], 0],
  ["missing scores", [null, null, 0.1], 2],
])("a weighted vote reads %s", (_, scores, index) => {
  expect(finishOn(ballots("aab", scores), { policy: { type: "weighted" } }).best?.index).toBe(index);
});

test("a vote that stops for certain has the winner of the full count", () => {
  const score = fc.oneof(fc.double({ min: 0, max: 1, noNaN: true }), fc.constantFrom(null, -9, 9));
  const votes = fc.array(fc.tuple(fc.constantFrom(..."aaabb-c"), score), { minLength: 1, maxLength: 12 });
  const property = fc.property(votes, fc.constantFrom("majority", "weighted"), (cast, type) => {
    const answers = cast.map(([answer]) => answer).join("");
    const draws = ballots(
      answers,
      cast.map(([, score]) => score),
    );
    const policy: Policy = { type, confidence: 1 };
    const [early, full] = [1, draws.length].map((parallel) => finishOn(draws, { policy, parallel }).best?.index ?? -1);
    expect(answers[early ?? -1]).toBe(answers[full ?? -1]);
  });
  fc.assert(property, { seed: 8, numRuns: 2000 });
});
