import fc from "fast-check";
import { expect, test } from "vitest";
import { model, readJson, withTensors } from "../support/checkpoints.ts";
import { CASES } from "../support/parity.ts";
import { startPlatform } from "../support/platform.ts";

const [platform, uncached] = await Promise.all([startPlatform(), startPlatform({ args: ["--cache", "0"] })]);
const INT8 = { precision: "int8" };

const references = Object.entries<number[]>(readJson("test/fixtures/references/int8.json"));

test.for(references)("%s matches transformers with the same rounding", async ([name, expected]) => {
  const { group } = CASES.find((each) => each.name === "plain");
  const scores = await platform.scores(model(name, { ...INT8, label: 0 }), group.prompt, group.completions);
  const errors = expected.map((logit, index) => Math.abs(logit - scores[index]));
  // The median, since a value at the edge between two integers can go either way.
  expect(errors.sort((a, b) => a - b)[errors.length / 2]).toBeLessThan(1e-4);
});

test.for(["qwen3", "bert"])("%s has the same bits alone and cold, in any batch, and from the cache", async (name) => {
  const scorer = model(name, { ...INT8, truncate: true });
  const pieces = fc.constantFrom("The boat", " waits", ".", " tide".repeat(30));
  const text = fc.array(pieces, { maxLength: 12, size: "max" }).map((all) => all.join(""));
  const property = fc.asyncProperty(
    text,
    fc.array(text, { minLength: 2, maxLength: 4 }),
    async (asked, completions) => {
      const prompt = `Q${asked}`;
      const alone = [];
      for (const completion of completions) alone.push(...(await uncached.scores(scorer, prompt, [completion])));
      expect(await platform.scores(scorer, prompt, completions)).toEqual(alone);
      expect((await uncached.scores(scorer, prompt, completions.toReversed())).toReversed()).toEqual(alone);
    },
  );
  await fc.assert(property, { seed: 20, numRuns: 6, endOnFailure: true });
});

test("it has its own fingerprint and cache, and naming the default changes neither", async () => {
  const groups = [{ prompt: "^".repeat(100), completions: ["a"] }];
  const plain = await platform.score(model("llama"), groups);
  const rounded = await platform.score(model("llama", INT8), groups);
  const named = await platform.score(model("llama", { precision: "fp32" }), groups);
  expect(rounded).toMatchObject({ scorer: INT8, usage: { cached_tokens: 0 } });
  expect(rounded.scorer.fingerprint).not.toBe(plain.scorer.fingerprint);
  expect(named).toMatchObject({ scorer: plain.scorer, groups: plain.groups });
  expect(named.usage.cached_tokens).toBe(named.usage.input_tokens);
});

test.for(["mlp.down_proj", "post_attention_layernorm"])("one NaN in a %s is not rounded to a score", async (part) => {
  const folder = withTensors("llama", (tensors) => {
    tensors[`model.layers.0.${part}.weight`].bytes.writeFloatLE(Number.NaN, 4 * 5);
  });
  const [result] = await platform.results({ type: "model", model: folder, ...INT8 }, "Hi", ["Hello"]);
  expect(result).toMatchObject({ score: null, error: { code: "non_finite_score" } });
});

test.for([
  ["onnx-bert", "int8", "ONNX export"],
  ["llama", "fp16", "--device cuda"],
])("%s is refused in %s", async ([name, precision, cause]) => {
  const refusal = await platform.refusal(model(name, { precision }));
  expect(refusal).toMatchObject({ status: 400, param: "scorer.precision", message: expect.stringContaining(cause) });
});
