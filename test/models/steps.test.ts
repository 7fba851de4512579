import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { checkpoint, published, readJson } from "../support/checkpoints.ts";
import { startPlatform } from "../support/platform.ts";

const [platform, uncached] = await Promise.all([startPlatform(), startPlatform({ args: ["--cache", "0"] })]);
const { prompt, agent } = readJson("test/fixtures/step-cases.json");
const scorerOf = (name: string, options = {}) => ({ type: "model", model: published(name), ...options });
const SHEPHERD = "math-shepherd-mistral-7b-prm";
const RLHFLOW = "Llama3.1-8B-PRM-Deepseek-Data";
const implicit = { reference_model: published("policy-reference") };

async function stepsOf(scorer: unknown, completion: unknown, on = platform) {
  const [{ steps, error }] = await on.results(scorer, prompt, [completion]);
  expect(error).toBeNull();
  return steps as number[];
}

const MARKERS = ["<extra_0>", " ки", "ки", "+", "#", "<|im_end|>", "<|eot_id|>", "</s>", "<s>", "[SEP]"];
const pieces = [
  ...MARKERS,
  " ",
  "  ",
  "\n",
  "\n\n",
  "\r\n",
  "\t",
  ".",
  "The boat",
  " 32",
  "東京",
  "Сумма",
  "😀",
  "\0",
  "\ud83d",
  "e\u0301",
];
const awkwardStep = fc.array(fc.constantFrom(...pieces), { maxLength: 4 }).map((all) => all.join(""));
const awkwardSteps = fc.array(awkwardStep, { minLength: 1, maxLength: 6, size: "max" });

const CAUSAL = [
  ...["qwen-math-prm", "skywork", SHEPHERD, RLHFLOW, "trl-qwen2", "trl-mistral"].map((name) => [name, {}]),
  ["policy", { implicit }],
  ["policy-gemma2", { log_probability: true }],
] as [string, object][];

describe.for(CAUSAL)("%s", ([name, options]) => {
  const scorer = scorerOf(name, options);

  test("N awkward steps give N scores, which later steps, batch mates and the cache do not change", async () => {
    const property = fc.asyncProperty(awkwardSteps, async (steps) => {
      const whole = await stepsOf(scorer, { steps }, uncached);
      expect(whole).toHaveLength(steps.length);
      const counts = steps.map((_, index) => index + 1);
      const unfinished = counts.map((count) => ({ steps: steps.slice(0, count) }));
      for (const count of counts) {
        expect(await stepsOf(scorer, unfinished[count - 1])).toEqual(whole.slice(0, count));
      }
      const together = await uncached.results(scorer, prompt, unfinished.toReversed());
      expect(together.map((result) => result.steps).toReversed()).toEqual(counts.map((count) => whole.slice(0, count)));
    });
    await fc.assert(property, { seed: 3, numRuns: 15, endOnFailure: true });
  });

  test("extending a solution computes little more than the new step", async () => {
    const steps = Array.from({ length: 20 }, (_, index) =>
      `Step ${index}: the keeper counts the boats, and writes the number in the book.`.repeat(2),
    );
    const computed = async (on, count: number) => {
      const { usage } = await on.score(scorer, [{ prompt, completions: [{ steps: steps.slice(0, count) }] }]);
      return usage.input_tokens - usage.cached_tokens;
    };
    let oneAtATime = 0;
    for (let count = 1; count <= steps.length; count++) oneAtATime += await computed(platform, count);
    expect(oneAtATime).toBeLessThan(1.15 * (await computed(uncached, steps.length)));
  });
});

test.for(["trl-deberta", "trl-modernbert"])("the encoder %s gives N awkward steps N scores", async (name) => {
  const property = fc.asyncProperty(awkwardSteps, async (steps) => {
    expect(await stepsOf(scorerOf(name), { steps })).toHaveLength(steps.length);
  });
  await fc.assert(property, { seed: 4, numRuns: 20 });
});

test("a step that spells the marker has it as text", async () => {
  const sample = { prompt, completion: { steps: ["One <extra_0> two", "three"] } };
  const [{ tokens, reads }] = (
    await platform.call("/v1/models/inspect", { scorer: published("qwen-math-prm"), sample })
  ).body.passages;
  const markers = [...tokens.keys()].filter((position) => tokens[position].text === "<extra_0>");
  expect(markers).toHaveLength(2);
  expect(reads.map(({ position }) => position)).toEqual(markers);
});

test.for<[string | undefined, (a: number, b: number, c: number) => number]>([
  [undefined, Math.min],
  ["min", Math.min],
  ["product", (a, b, c) => a * b * c],
  ["last", (_a, _b, c) => c],
  ["mean", (a, b, c) => (a + b + c) / 3],
  ["sum", (a, b, c) => a + b + c],
])("the aggregate %s", async ([aggregate, expected]) => {
  const [{ score, steps }] = await platform.results(scorerOf("qwen-math-prm", { aggregate }), prompt, ["a\n\nb\n\nc"]);
  expect(new Set(steps).size).toBe(3);
  expect(score).toBeCloseTo(expected(...(steps as [number, number, number])), 12);
});

test.for<[unknown, string, string[]]>([
  [undefined, "\n a\nb \n \t\n\nc\r\n\r\nd\n", ["a\nb", "c", "d"]],
  ["lines", "a\r\nb\n\nc", ["a", "b", "c"]],
  ["none", "a\n\nb", ["a\n\nb"]],
  [{ separator: "[.*]" }, "a [.*] b.c[.*][.*]", ["a", "b.c"]],
])("the rule %j splits %j", async ([split, text, steps]) => {
  expect(await stepsOf(scorerOf("skywork", { split }), text)).toEqual(await stepsOf(scorerOf("skywork"), { steps }));
});

test("reasoning can be stripped before text is split, and given steps are never changed", async () => {
  const scorer = scorerOf("skywork", { reasoning: "strip" });
  expect(await stepsOf(scorer, "<think>x\n\ny</think>a\n\nb")).toEqual(await stepsOf(scorer, { steps: ["a", "b"] }));
  const [{ error }] = await platform.results(scorer, prompt, [{ steps: ["<think>x", "y</think>a"] }]);
  expect(error).toMatchObject({ code: "invalid_completion" });
});

describe.for(CAUSAL.slice(0, -1))("an agent on %s", ([name, options]) => {
  const scorer = scorerOf(name, options);
  const edited = (index: number, change: object) => agent.with(index, { ...agent[index], ...change });

  test("has a step for each assistant turn, which later turns do not change", async () => {
    const whole = await stepsOf(scorer, agent);
    expect(whole).toHaveLength(3);
    expect(await stepsOf(scorer, agent.slice(0, 2))).toEqual(whole.slice(0, 1));
    expect(await stepsOf(scorer, agent.slice(0, 3))).toEqual(whole.slice(0, 2));
    const [asOneConversation] = await platform.results(scorer, "", [[{ role: "user", content: prompt }, ...agent]]);
    expect(asOneConversation.steps).toEqual(whole);
  });

  test("is scored on its tool calls, and with the tools' output", async () => {
    const [first, second] = await stepsOf(scorer, agent);
    const otherCall = edited(0, { tool_calls: [{ type: "function", function: { name: "divide", arguments: {} } }] });
    expect((await stepsOf(scorer, otherCall))[0]).not.toBe(first);
    const otherOutput = await stepsOf(scorer, edited(1, { content: "an error" }));
    expect(otherOutput[0]).toBe(first);
    expect(otherOutput[1]).not.toBe(second);
  });
});

test("a stated rule splits an assistant's message too", async () => {
  const message = [{ role: "assistant", content: "a\n\nb" }];
  expect(await stepsOf(scorerOf("qwen-math-prm"), message)).toHaveLength(1);
  expect(await stepsOf(scorerOf("qwen-math-prm", { split: "blank_lines" }), message)).toEqual(
    await stepsOf(scorerOf("qwen-math-prm"), { steps: ["a", "b"] }),
  );
});

test("a completion with no step, or too many, fails alone", async () => {
  const results = await platform.results(published("skywork"), prompt, [
    { steps: [] },
    " \n\n",
    "a\n\n".repeat(4097),
    "a",
  ]);
  expect(results.map(({ error }) => error?.code)).toEqual([
    "invalid_completion",
    "invalid_completion",
    "input_too_long",
    undefined,
  ]);
  expect(results[2].error?.message).toContain("4,096 steps");
});

test.for(CAUSAL)("truncating for %s cuts the prompt, and never a step", async ([name, options]) => {
  const scorer = scorerOf(name, { ...options, truncate: true, max_tokens: 100 });
  const completions = [{ steps: ["a", "b"] }, { steps: ["a", "~".repeat(200)] }, { steps: ["~".repeat(200), "b"] }];
  for (const long of ["~".repeat(300), "~".repeat(300_000)]) {
    const { groups, usage } = await platform.score(scorer, [{ prompt: long, completions }]);
    expect(groups[0].results).toMatchObject([
      { truncated: true, steps: { length: 2 } },
      { error: { code: "input_too_long" } },
      { error: { code: "input_too_long" } },
    ]);
    expect(usage.input_tokens).toBe("implicit" in options ? 200 : 100);
  }
});

test("a model that gives one score reads steps as one text", async () => {
  const [joined, text] = await platform.results(checkpoint("llama"), prompt, [{ steps: ["a", "b"] }, "a\n\nb"]);
  expect(joined).toEqual({ score: text.score, error: null });
});

test("each option that changes a step's score changes the fingerprint", async () => {
  const options = [{}, { aggregate: "last" }, { split: "lines" }, { activation: "none" }, { label: 0 }];
  const answers = await Promise.all(options.map((each) => platform.score(scorerOf("qwen-math-prm", each), [])));
  expect(new Set(answers.map(({ scorer }) => scorer.fingerprint)).size).toBe(options.length);
});
