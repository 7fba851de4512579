import fc from "fast-check";
import { expect, test } from "vitest";
import { finish, finishOn, newRun } from "../support/search-runs.ts";

const repeating = (index: number) => ({ score: 0, repeatOf: index > 0 ? 0 : undefined });

test("with no budget on draws, a source that only repeats itself has run out", () => {
  const run = newRun({ budget: { max_verifications: 5 } });
  expect(finish(run, { draw: repeating }).end.status).toBe("exhausted");
  expect([run.drawn, run.verified]).toEqual([260, 1]);
});

test("a budget on draws, or a given list, is used in full whatever repeats", () => {
  const run = newRun({ budget: { max_draws: 1000 } });
  expect([finish(run, { draw: repeating }).end.budget, run.drawn]).toEqual(["max_draws", 1000]);
  const given = [...Array.from({ length: 999 }, (_, index) => repeating(index)), { score: 0 }];
  expect(finishOn(given, {}, (index) => index === 999).end.status).toBe("found");
});

test("with no pass, the best is the best-ranked with no verdict, or else of all", () => {
  const candidate = fc.record({ text: fc.nat(7), score: fc.nat(5) });
  const property = fc.property(fc.array(candidate, { minLength: 1 }), fc.nat(8), (candidates, max_verifications) => {
    const draws = candidates.map(({ text, score }, index) => {
      const first = candidates.findIndex((other) => other.text === text);
      return { score, repeatOf: first < index ? first : undefined };
    });
    const failed = new Set<number>();
    const rules = { costs: { draw: 1, verify: 2 }, budget: { max_verifications } };
    const { best, moves } = finishOn(draws, rules, (index) => {
      const { text } = candidates[index];
      if (text % 3 === 0) return { passed: null };
      failed.add(text);
      return false;
    });
    const drawn = moves.reduce((sum: number, move) => sum + (Array.isArray(move) ? 0 : move), 0);
    const ranked = [...candidates.slice(0, drawn).entries()].sort(([, a], [, b]) => b.score - a.score);
    const [index, { text, score }] = ranked.find(([, { text }]) => !failed.has(text)) ?? ranked[0];
    expect(best).toEqual({ index, score, passed: failed.has(text) ? false : null });
  });
  fc.assert(property, { seed: 8, numRuns: 500 });
});
