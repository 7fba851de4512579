import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { prepare } from "../../gpu-workers/verifiers/text/text.ts";
import type { Verdict } from "../../gpu-workers/verifiers/verifier.ts";
import { type OptionsOf, withDefaults } from "../../shared/schemas/verifiers/table.ts";
import { startPlatform } from "../support/platform.ts";

const platform = await startPlatform();

async function scoreOf(reference: unknown, text: string, given = {}) {
  const options = withDefaults({ type: "text", ...given }) as OptionsOf<"text">;
  const checker = await prepare(options, { prompt: "", reference }, { renewDeadline() {}, python: "" });
  return (checker.check({ text, turns: [], isCutOff: false }) as Verdict).score;
}

async function resultsOf(options: object, reference: unknown, completions: string[]) {
  return (await platform.score({ type: "text", ...options }, [{ prompt: "", reference, completions }])).groups[0]
    .results;
}

const DIFFERENT = [
  ["5", "-5"],
  ["5", ".5"],
  ["C", "C++"],
  ["C", "C#"],
  ["15", "1.5"],
  ["1", "1.5"],
  ["2", "1/2"],
  ["5", "15"],
  ["22", "2²"],
  ["cat", "category"],
  ["user", "user_id"],
  ["can", "can't"],
  ["resume", "résumé"],
  ["?", "!"],
];

describe("exact", () => {
  test.each([
    ["Paris", "  paris.\n"],
    ["New York", '**"New   York"**.'],
    ["Paris, France", "Paris France!"],
    ["it's", "It’s"],
    ["café", "cafe\u0301"],
    ["北京", "北京。"],
    [-5, "−5"],
    [true, "True"],
    [["", "NYC", 7], "7"],
    ["b", "<answer>a</answer> No: <answer> B </answer>"],
  ])("%j accepts %j", async (reference, text) => {
    expect(await scoreOf(reference, text)).toBe(1);
  });

  test.each([
    ...DIFFERENT,
    ["5", "5!"],
    ["5", "5%"],
    ["0.9", "0.9..."],
    ["f", "f'"],
    ["(1, 2]", "[1, 2)"],
    ["vitamin", "vitamin A"],
    ["1 2", "12"],
    ["Paris", "Paris or Rome"],
    ["Paris", "Paris <answer></answer>"],
  ])("%j refuses %j", async (reference, text) => {
    expect(await scoreOf(reference, text)).toBe(0);
  });

  test.each([
    [{ ignore_case: false }, "Co", "CO", 0],
    [{ whitespace: "keep" }, "a b", "a  b", 0],
    [{ whitespace: "ignore" }, "x+1", "x + 1", 1],
    [{ punctuation: "keep" }, "yes", "yes.", 0],
    [{ punctuation: "ignore" }, "5", "-5", 1],
    [{ ignore_articles: true }, "Nile", "the Nile", 1],
    [{ unicode: "keep" }, "café", "cafe\u0301", 0],
    [{ unicode: "compatible" }, "A1", "Ａ１", 1],
    [{ unicode: "unaccented" }, "resume", "résumé", 1],
  ])("%j changes the verdict on %j and %j", async (options, reference, text, score) => {
    expect([await scoreOf(reference, text), await scoreOf(reference, text, options)]).toEqual([1 - score, score]);
  });

  test("no option makes two lone marks or articles equal", async () => {
    const options = { punctuation: "ignore", ignore_articles: true };
    expect([
      await scoreOf("<", ">", options),
      await scoreOf("A", "the", options),
      await scoreOf("≠", "=", { unicode: "unaccented" }),
    ]).toEqual([0, 0, 0]);
  });
});

describe("contains", () => {
  test.each([
    ["Paris", "It is (Paris), I think."],
    ["new york", "New\nYork's mayor"],
    ["C++", "Use C++."],
    ["-5", "x = -5."],
    [5, "It costs $5, or so."],
    [120, "It is 120!"],
    ["北京", "首都是北京市"],
    ["Paris", "It is __Paris__"],
  ])("%j is in %j", async (reference, text) => {
    expect(await scoreOf(reference, text, { match: "contains" })).toBe(1);
  });

  test.each(DIFFERENT)("%j is not in %j", async (reference, text) => {
    expect(await scoreOf(reference, `so ${text} then`, { match: "contains" })).toBe(0);
  });
});

describe("regex", () => {
  test.each([
    ["\\d{3}", "code 123.", 1],
    ["^\\d*$", "123\n", 1],
    ["^\\d*$", "", 0],
    ["^[A-Z]+$", "abc", 0],
    ["(?i)^yes$", "So <answer>YES</answer>", 1],
    ["^<answer>\\d+</answer>$", "<answer>1</answer>", 1],
    ["(?<!not )true", "not true", 0],
    [["^a$", "^b$"], "b", 1],
  ])("%j on %j scores %d", async (pattern, text, score) => {
    expect(await scoreOf(pattern, text, { match: "regex" })).toBe(score);
  });

  test("a pattern that would backtrack gives its verdict", async () => {
    const [result] = await resultsOf({ match: "regex" }, "^(a+)+$", [`${"a".repeat(100_000)}!`]);
    expect(result).toMatchObject({ score: 0, details: { reason: "The answer does not match the pattern." } });
  });

  test("a pattern that names the reasoning's tags sees them", async () => {
    const results = await resultsOf({ match: "regex" }, "(?s)^<think>.+</think>\\s*\\d+$", [
      "<think>hm</think> 4",
      "4",
    ]);
    expect(results.map(({ score }) => score)).toEqual([1, 0]);
  });
});

describe("f1", () => {
  test.each([
    ["the black cat", "A cat.", 2 / 3],
    ["go go go", "go stop", 0.4],
    ["U.S. Navy (retired)", "the US navy, retired", 1],
    [["red", "dark red car"], "red car", 0.8],
    ["A", "the", 0],
    ...DIFFERENT.map(([reference, text]) => [reference, text, 0] as [string, string, number]),
  ])("%j and %j score %d", async (reference, text, score) => {
    expect(await scoreOf(reference, text, { match: "f1" })).toBeCloseTo(score, 12);
  });

  test("is the harmonic mean of precision and recall", async () => {
    const words = fc.array(fc.constantFrom("x", "y", "z", "w"), { minLength: 1 });
    const property = fc.asyncProperty(words, words, async (gold, own) => {
      const left = [...gold];
      const shared = own.filter((word) => left.includes(word) && left.splice(left.indexOf(word), 1)).length;
      const f1 = 2 / (own.length / shared + gold.length / shared);
      expect(await scoreOf(gold.join(" "), own.join(" "), { match: "f1" })).toBeCloseTo(f1, 12);
    });
    await fc.assert(property, { seed: 1 });
  });
});

test("any text matches itself, and two numbers only when they are one", async () => {
  const match = fc.constantFrom("exact", "contains", "f1");
  const unit = fc.constantFrom(..."aA the1.,!-\"'()*`\n\0猫é");
  const text = fc.string({ unit }).filter((each) => each.trim() !== "");
  await fc.assert(
    fc.asyncProperty(match, text, async (match, each) => (await scoreOf(each, each, { match })) === 1),
    { seed: 2, numRuns: 2000 },
  );
  const number = fc.integer({ min: -30, max: 30 }).map((n) => n / 2);
  await fc.assert(
    fc.asyncProperty(
      match,
      number,
      number,
      async (match, a, b) => (await scoreOf(a, `${b}.`, { match })) === Number(a === b),
    ),
    { seed: 3, numRuns: 1000 },
  );
});

test("very long answers get a verdict", async () => {
  for (const match of ["exact", "contains", "f1"])
    for (const piece of ["a", "猫", "."]) expect(await scoreOf("b", piece.repeat(1_000_000), { match })).toBe(0);
  expect(await scoreOf("b", "b ".repeat(600_000), { match: "contains" })).toBe(0);
});

test.each([
  ["exact", undefined],
  ["exact", { answer: "a" }],
  ["exact", [null]],
  ["contains", ""],
  ["contains", [" "]],
  ["f1", []],
  ["regex", ""],
  ["regex", "yes|"],
  ["regex", "("],
  ["regex", "(?=a)a"],
  ["regex", "(a)\\1"],
])("for %s, the reference %j is broken", async (match, reference) => {
  expect(await resultsOf({ match }, reference, ["a"])).toMatchObject([
    { score: null, error: { code: "invalid_reference" } },
  ]);
});

test("results say what was read and why it failed", async () => {
  expect(await resultsOf({}, 42, ["<think>41?</think><answer>42</answer>", "<think>42</think>41"])).toMatchObject([
    { score: 1, passed: true, details: { answer: "42" } },
    { score: 0, passed: false, details: { answer: "41", reason: "The answer differs from the reference." } },
  ]);
  expect(await resultsOf({ match: "f1", pass_threshold: 0.5 }, "x y", ["x z", "x z z"])).toMatchObject([
    { score: 0.5, passed: true },
    { score: 0.4, passed: false },
  ]);
});

test("a vote needs no reference", async () => {
  const results = await resultsOf({ vote: true }, undefined, ["Paris", "<answer>paris.</answer>", "Rome", ""]);
  expect(results.map(({ score }) => score)).toEqual([0.5, 0.5, 0.25, 0]);
});
