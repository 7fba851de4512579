import { beforeAll, expect, test } from "vitest";
import { startPlatform, type TestPlatform } from "../support/platform.ts";

let platform: TestPlatform;

beforeAll(async () => {
  platform = await startPlatform();
});

async function results(scorer: unknown, reference: unknown, completions: string[]) {
  return (await platform.score(scorer, [{ prompt: "Solve it.", reference, completions }])).groups[0].results;
}

test("says what was found, and why it failed", async () => {
  const completions = ["So \\boxed{\\frac{2}{4}}.", "The answer is 2.", "I give up, as this is too hard for me."];
  expect(await results("math", 0.5, completions)).toMatchObject([
    { score: 1, passed: true, details: { answer: "\\frac{2}{4}", source: "box" } },
    { score: 0, passed: false, details: { answer: "2", source: "marker", reason: expect.stringMatching(/differs/) } },
    { score: 0, passed: false, details: { answer: null, reason: "There is no final answer." } },
  ]);
});

test("reasoning is not the answer", async () => {
  const completions = ["<think>\\boxed{3}</think>4", "<think>\\boxed{4}</think>3", "<think>\\boxed{4}"];
  expect((await results("math", "4", completions)).map(({ score }) => score)).toEqual([1, 0, 0]);
});

test("keeps every digit of a JSON integer", async () => {
  const group = `{"prompt":"","reference":12345678901234567891,"completions":["12345678901234567891","12345678901234567890"]}`;
  const { body } = await platform.call("/v1/score", `{"scorer":"math","groups":[${group}]}`);
  expect(body.groups[0].results).toMatchObject([{ score: 1 }, { score: 0 }]);
});

test.each([[undefined], [""], ["9^{9^{9^{9}}}"]])("the reference %j gives no score", async (reference) => {
  expect(await results("math", reference, ["1"])).toMatchObject([
    { score: null, error: { code: "invalid_reference", fault: "reference" } },
  ]);
});

test("votes without a reference", async () => {
  const votes = await results({ type: "math", vote: true }, undefined, ["0.5", "\\boxed{1/2}", "It is 2.", ""]);
  expect(votes.map(({ score }) => score)).toEqual([0.5, 0.5, 0.25, 0]);
});

test("huge answers get a verdict from the limits, with no process killed", async () => {
  const boxed = [
    "9^{9^{9^{9^{9}}}}",
    "100000!",
    "1e999999999",
    "\\binom{10^{9}}{10^{8}}",
    "x^{x^{x^{99}}}",
    `${"(".repeat(900)}2${")".repeat(900)}`,
    `${"x[".repeat(23)}2${"]".repeat(23)}`,
    `${"[".repeat(23)}2${")".repeat(23)}`,
    "|".repeat(1900).concat("x"),
    "9999!+".repeat(300).concat("1"),
    "\\sqrt[11]{7^{40000}+x}+".repeat(80).concat("1"),
    "\\sin(x)".repeat(280),
    "-".repeat(1990).concat("2"),
    "9".repeat(1_000_000),
  ];
  const repeated = ["\\boxed{", "\\boxed{2}", "1 ", "$", "<answer>", "answer is ", "\\(", "a", " ", "2.", "*", "2 or "];
  const completions = [...boxed.map((each) => `\\boxed{${each}}`), ...repeated.map((each) => each.repeat(100_000))];
  for (const result of await results("math", "1", completions)) {
    expect(result).toMatchObject({ score: 0, error: null });
    expect(result.details).not.toHaveProperty("overran");
  }
});
