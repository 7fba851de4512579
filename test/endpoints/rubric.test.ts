import fc from "fast-check";
import { expect, test } from "vitest";
import { nextFactors, rubricScore } from "../../gpu-workers/endpoints/rubric-weights.ts";
import { judging, startFakeEndpoints } from "../support/fake-endpoint.ts";
import { startPlatform } from "../support/platform.ts";

const fake = await startFakeEndpoints();
const platform = await startPlatform({ args: ["--allow-private-endpoints"] });
const endpoint = await fake.add(
  platform,
  judging(({ task, responses: [response] }) => {
    const word = /Says (\w+)/.exec(task)?.[1] as string;
    return response.includes(`${word}?`) ? "perhaps" : response.includes(word) ? "yes" : "no";
  }),
);
const rubric = { type: "rubric", endpoint: endpoint.name };
const says = (word: string, weight: number, category?: string) => ({ criterion: `Says ${word}`, weight, category });

async function judge(group: object, options = {}) {
  const [{ results, details }] = (await platform.score({ ...rubric, ...options }, [{ prompt: "Q", ...group }])).groups;
  return { results, details, scores: results.map(({ score }) => score) };
}

test("POW3R's worked example", async () => {
  const group = { reference: [says("red", 3), says("green", 1), says("blue", 1)], completions: ["red green", "red"] };
  const { scores, results, details } = await judge(group);
  expect(scores).toEqual([0.8, 0.6]);
  expect(results[0].details).toEqual({ criteria: [1, 1, 0].map((met) => ({ met, reason: "Because." })) });
  const next_factors = [0.934, 1.1, 0.934].map((factor) => expect.closeTo(factor, 9));
  expect(details).toEqual({ met_rates: [1, 0.5, 0], saturated: [0], next_factors });
  const again = await judge({ ...group, metadata: { rubric_factors: details?.next_factors } });
  expect(again.scores[0]).toBeCloseTo(0.80687, 5);
});

test("faults subtract, and one that nobody has is saturated", async () => {
  const reference = JSON.stringify([
    says("red", 4),
    { criterion: "Says damn", points: -2, tags: [] },
    says("liar", -1),
  ]);
  const { scores, details } = await judge({ reference, completions: ["red", "red damn", "damn", "", "<think>red"] });
  expect(scores).toEqual([1, 0.5, -0.5, 0, -0.75]);
  expect(details).toMatchObject({ met_rates: [0.5, 0.5, 0], saturated: [2] });
});

test("categories count the same, and one of faults alone starts at 1", async () => {
  const reference = [
    says("red", 9, "colour"),
    says("blue", 1, "colour"),
    says("damn", -3, "tone"),
    says("liar", -1, "tone"),
  ];
  expect((await judge({ reference, completions: ["red", "red blue damn"] })).scores).toEqual([0.95, 0.625]);
});

test("the judge sees the reference answer, and one criterion at a time", async () => {
  const criteria = ["Says red", "Says blue"];
  endpoint.received.length = 0;
  expect((await judge({ reference: "Crimson", completions: ["red"] }, { criteria })).scores).toEqual([0.5]);
  expect((await judge({ reference: { criteria, answer: "Crimson" }, completions: ["red"] })).scores).toEqual([0.5]);
  const shown = endpoint.received.map(({ asked }) => [asked.includes("Crimson"), asked.match(/Says/g)?.length]);
  expect(shown).toEqual(Array(4).fill([true, 1]));
});

test("one unreadable verdict leaves its completion unscored, and out of the group's rates", async () => {
  const reference = ["Says red", "Says blue"];
  const { scores, details } = await judge({ reference, completions: ["red blue?", "blue"] });
  expect([scores, details?.met_rates]).toEqual([
    [null, 0.5],
    [0, 1],
  ]);
  const failed = await judge({ reference, completions: ["red?"], metadata: { f: [1.2, 0.9] } }, { factors_at: "f" });
  expect(failed.details).toEqual({ next_factors: [1.2, 0.9] });
});

test.for([
  {},
  { reference: "Paris" },
  { reference: [] },
  { reference: [{ criterion: "Says red", wieght: 2 }] },
  { reference: [says("red", 0)] },
  { reference: ["Says red"], metadata: { rubric_factors: [1, 1] } },
  { reference: ["Says red"], metadata: { rubric_factors: [0] } },
])("the group %j fails alone", async (broken) => {
  const groups = [broken, { reference: ["Says red"] }].map((group) => ({
    prompt: "Q",
    completions: ["red"],
    ...group,
  }));
  expect((await platform.score(rubric, groups)).groups.map(({ results }) => results[0])).toMatchObject([
    { score: null, error: { code: "invalid_reference" } },
    { score: 1 },
  ]);
});

test("the best verdicts score 1, any other less, and factors stay within their bounds", () => {
  const criterion = fc.record({
    weight: fc.integer({ min: -9, max: 9 }).filter(Boolean),
    category: fc.constantFrom("a", "b"),
    factor: fc.double({ min: 0.67, max: 1.5, noNaN: true }),
    rate: fc.double({ min: 0, max: 1, noNaN: true }),
  });
  fc.assert(
    fc.property(fc.array(criterion, { minLength: 1 }), (criteria) => {
      const best = criteria.map(({ weight }) => Number(weight > 0));
      expect(rubricScore(criteria, best)).toBeCloseTo(1, 12);
      expect(rubricScore(criteria, best.with(0, 1 - best[0]))).toBeLessThan(1);
      const factors = nextFactors(
        criteria,
        criteria.map(({ rate }) => rate),
      );
      expect(factors.every((factor) => factor >= 0.67 && factor <= 1.5)).toBe(true);
    }),
    { seed: 1 },
  );
});
