import fc from "fast-check";
import { expect, test } from "vitest";
import { withAdvantages } from "../../shared/advantages.ts";

function advantages(groups: (number | null)[][], advantage) {
  const scored = groups.map((scores) => ({ id: null, results: scores.map((score) => ({ score, error: null })) }));
  return withAdvantages(scored, advantage).map(({ results }) => results.map((result) => result.advantage));
}

const closeTo = (values: number[]) => values.map((value) => expect.closeTo(value, 5));

// TRL's values for the rewards 1, 0, 0 and 0.5.
test.for([
  ["grpo", [1.30531, -0.783186, -0.783186, 0.261062]],
  ["dr_grpo", [0.625, -0.375, -0.375, 0.125]],
  ["rloo", [0.833333, -0.5, -0.5, 0.166667]],
])("%s is TRL's", ([type, expected]) => {
  expect(advantages([[1, 0, 0, 0.5]], type)).toEqual([closeTo(expected)]);
});

test("epsilon can be set", () => {
  expect(advantages([[1, 0]], { type: "grpo", epsilon: 0 })).toEqual([closeTo([Math.SQRT1_2, -Math.SQRT1_2])]);
});

test("GDPO standardises over the batch too", () => {
  // In their groups these are ±0.707007 and 0, 0. Those four have a sample deviation of 0.577269.
  expect(
    advantages(
      [
        [1, 0],
        [3, 3],
      ],
      "gdpo",
    ),
  ).toEqual([closeTo([1.224533, -1.224533]), [0, 0]]);
});

const type = fc.constantFrom("grpo", "dr_grpo", "rloo", "gdpo");
const score = fc.double({ min: -50, max: 50, noNaN: true });

test("a missing score gets 0 and changes nothing else", () => {
  const property = fc.property(fc.array(fc.array(score, { minLength: 1 })), type, (groups, advantage) => {
    const withNulls = advantages(
      groups.map((scores) => [null, ...scores]),
      advantage,
    );
    expect(withNulls).toEqual(advantages(groups, advantage).map((values) => [0, ...values]));
    expect(withNulls.flat().every(Number.isFinite)).toBe(true);
  });
  fc.assert(property, { seed: 1 });
});

test("equal scores, or a single one, give exactly 0", () => {
  const property = fc.property(score, fc.integer({ min: 1, max: 9 }), type, (value, count, advantage) => {
    expect(advantages([Array(count).fill(value)], { type: advantage, epsilon: 0 })).toEqual([Array(count).fill(0)]);
  });
  fc.assert(property, { seed: 2 });
});
