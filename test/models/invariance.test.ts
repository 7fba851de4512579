import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { checkpoint } from "../support/checkpoints.ts";
import { startPlatform } from "../support/platform.ts";

const [cached, uncached] = await Promise.all([startPlatform(), startPlatform({ args: ["--cache", "0"] })]);

// Few pieces, so that texts often share a start. The long ones cross tiles, runs and sliding windows.
const pieces = ["The boat", " waits", " in the harbour", ".", "\n", " 32", "é", " tide".repeat(30)];
const text = (maxLength: number) => fc.array(fc.constantFrom(...pieces), { maxLength }).map((all) => all.join(""));

describe.for([
  { name: "llama", length: 40 },
  { name: "qwen2-sliding", length: 40 },
  { name: "qwen3", length: 40 },
  { name: "mistral", length: 40 },
  { name: "gemma2", length: 40 },
  { name: "bert", length: 8 },
  { name: "deberta-v2", length: 8 },
  { name: "deberta-v3", length: 8 },
  { name: "modernbert", length: 8 },
  { name: "onnx-gpt2", length: 8 },
])("$name", ({ name, length }) => {
  const scorer = { type: "model", model: checkpoint(name), truncate: true };
  const group = fc.record({
    prompt: text(length).map((each) => `Q${each}`),
    completions: fc.array(text(length), { minLength: 1, maxLength: 5 }),
  });

  test("a score has the same bits alone and cold, in any batch, and from the cache", async () => {
    const property = fc.asyncProperty(fc.array(group, { minLength: 1, maxLength: 3 }), async (groups) => {
      const alone = [];
      for (const { prompt, completions } of groups) {
        for (const completion of completions) alone.push(...(await uncached.scores(scorer, prompt, [completion])));
      }
      const together = async (platform, sent) =>
        (await platform.score(scorer, sent)).groups.flatMap(({ results }) => results.map(({ score }) => score));
      const reversed = groups.map((each) => ({ ...each, completions: each.completions.toReversed() })).toReversed();
      const atOnce = groups.flatMap(({ prompt, completions }) =>
        completions.map((completion) => uncached.scores(scorer, prompt, [completion])),
      );
      expect((await Promise.all(atOnce)).flat()).toEqual(alone);
      expect(await together(cached, groups)).toEqual(alone);
      expect((await together(cached, reversed)).toReversed()).toEqual(alone);
      expect((await together(uncached, reversed)).toReversed()).toEqual(alone);
    });
    await fc.assert(property, { seed: 20, numRuns: 6, endOnFailure: true });
  });
});

test("a score does not move beside a completion 100 times longer", async () => {
  const scorer = checkpoint("llama");
  const [short, long] = ["It is 32.", "It is 32.".repeat(100)];
  const [alone] = await uncached.scores(scorer, "What is 12 + 20?", [short]);
  expect((await uncached.scores(scorer, "What is 12 + 20?", [short, long]))[0]).toBe(alone);
  expect((await uncached.scores(scorer, "What is 12 + 20?", [long, short]))[1]).toBe(alone);
});

describe("shared work", () => {
  const scorer = checkpoint("llama");
  const computed = async (platform, prompt, completions) => {
    const { usage } = await platform.score(scorer, [{ prompt, completions }]);
    return usage.input_tokens - usage.cached_tokens;
  };

  test("a group's prompt is computed once, even with no cache", async () => {
    const prompt = "~".repeat(700);
    const one = await computed(uncached, prompt, ["a"]);
    expect(one).toBeGreaterThan(700);
    expect(await computed(uncached, prompt, ["a"])).toBe(one);
    // Each further completion is its letter and the end of its turn.
    expect(await computed(uncached, prompt, ["a", "b", "c"])).toBe(one + 2 * 2);
  });

  test("identical completions are computed once, by an encoder too", async () => {
    expect(await computed(uncached, "Hi", Array(50).fill("Hello"))).toBe(await computed(uncached, "Hi", ["Hello"]));
    const { usage } = await uncached.score(checkpoint("bert"), [{ prompt: "Hi", completions: Array(4).fill("Hello") }]);
    expect(usage.cached_tokens).toBe((3 * usage.input_tokens) / 4);
  });

  test("a later request finds its prompt in the cache", async () => {
    const prompt = "^".repeat(700);
    expect(await computed(cached, prompt, ["a"])).toBeGreaterThan(700);
    expect(await computed(cached, prompt, ["b"])).toBe(2);
    expect(await computed(cached, prompt, ["b"])).toBe(0);
  });

  test("concurrent one-completion requests compute their prompt once", async () => {
    const prompt = "`".repeat(700);
    const counts = await Promise.all([..."abcdefgh"].map((letter) => computed(cached, prompt, [letter])));
    expect(counts.reduce((sum, count) => sum + count)).toBeLessThan(2 * 700);
  });
});
