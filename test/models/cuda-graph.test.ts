// CUDA's graphs and batches run on the CPU here. `npm run bench:gpu` runs the same tests on a GPU.
import { readdirSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { checkpoint, model, readJson, withTensors } from "../support/checkpoints.ts";
import { isolated } from "../support/command.ts";
import { expectParity, expectResults, scorerOf } from "../support/parity.ts";
import { startPlatform } from "../support/platform.ts";

const hasGpu = process.env.REWARDLINE_TEST_CUDA === "1";
const platform = await startPlatform(
  hasGpu ? { args: ["--device", "cuda"] } : { env: isolated({ REWARDLINE_REHEARSE_CUDA: "1" }) },
);
const FP32 = { precision: "fp32" };
const reference = (name: string) => `test/fixtures/references/${name}.json`;

test.for(readdirSync("test/fixtures/checkpoints"))("%s matches transformers", async (name) => {
  await expectParity(platform, checkpoint(name), reference(name), name.startsWith("onnx") ? {} : FP32);
});

// Their logits span 2 to 5.
test.for(["llama-bf16-sharded", "gemma2", "bert"])("%s is near transformers in fp16", async (name) => {
  await expectParity(platform, checkpoint(name), reference(name), {}, 0.02);
});

const { entries } = readJson(reference("formats"));
test.for(entries.map((entry) => [entry.name, entry]))("%s matches PyTorch", async ([, entry]) => {
  await expectResults(platform, { ...scorerOf(entry), ...FP32 }, entry);
});

test.for(["qwen3", "qwen2-sliding"])("%s scores the same alone and in any batch", async (name) => {
  const scorer = model(name, FP32);
  const pieces = fc.constantFrom("The boat", " waits", ".", " tide".repeat(30));
  const text = fc.array(pieces, { maxLength: 5 }).map((all) => all.join(""));
  const group = fc.record({
    prompt: text.map((each) => `Q${each}`),
    completions: fc.array(text, { minLength: 1, maxLength: 4 }),
  });
  const property = fc.asyncProperty(fc.array(group, { minLength: 2, maxLength: 3 }), async (groups) => {
    const together = (await platform.score(scorer, groups)).groups;
    for (const [place, { prompt, completions }] of groups.entries()) {
      for (const [index, completion] of completions.entries()) {
        const [alone] = await platform.scores(scorer, prompt, [completion]);
        expect(together[place].results[index].score).toBeCloseTo(alone, 4);
      }
    }
  });
  await fc.assert(property, { seed: 20, numRuns: 4, endOnFailure: true });
});

test("a group's prompt is computed once, and nothing is kept for a later request", async () => {
  const computed = async (completions: string[]) => {
    const { usage } = await platform.score(checkpoint("llama"), [{ prompt: "~".repeat(700), completions }]);
    return usage.input_tokens - usage.cached_tokens;
  };
  const one = await computed(["a"]);
  expect(one).toBeGreaterThan(700);
  // Each further completion is its letter and the end of its turn.
  expect(await computed(["a", "b", "c"])).toBe(one + 2 * 2);
});

test("a NaN in a lead does not reach its followers", async () => {
  const tilde = readJson(join(checkpoint("llama"), "tokenizer.json")).model.vocab["~"];
  const folder = withTensors("llama", (tensors) => {
    tensors["model.embed_tokens.weight"].bytes.writeFloatLE(Number.NaN, 4 * 32 * tilde);
  });
  const [poisoned, healthy] = await platform.results(folder, "What is 12 + 20?", ["~", "32"]);
  expect(poisoned.error?.code).toBe("non_finite_score");
  expect(healthy.score).toBeCloseTo((await platform.scores(checkpoint("llama"), "What is 12 + 20?", ["32"]))[0], 2);
});

test("precision and device are in the fingerprint, and int8 is refused", async () => {
  const cpu = await startPlatform({ args: ["--device", "cpu"] });
  const infos = [];
  for (const [where, options] of [
    [platform, {}],
    [platform, FP32],
    [cpu, FP32],
  ]) {
    infos.push((await where.score(model("llama", options), [])).scorer);
  }
  const device = hasGpu ? "cuda" : "rehearsal";
  expect(infos.map((info) => [info.precision, info.device])).toEqual([
    ["fp16", device],
    ["fp32", device],
    ["fp32", undefined],
  ]);
  expect(new Set(infos.map(({ fingerprint }) => fingerprint)).size).toBe(3);
  expect(await platform.refusal(model("llama", { precision: "int8" }))).toMatchObject({
    status: 400,
    param: "scorer.precision",
    message: expect.stringContaining("--device cpu"),
  });
});
