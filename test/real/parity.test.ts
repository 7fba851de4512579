import { cpSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { test } from "vitest";
import { Hub } from "../../gpu-workers/hub/hub.ts";
import { editJson, floats, readJson, readTensors, writeTensors } from "../support/checkpoints.ts";
import { expectParity, expectResults } from "../support/parity.ts";
import { startPlatform } from "../support/platform.ts";
import { scratchFolder } from "../support/scratch.ts";

const REFERENCES = "test/fixtures/references/real";

const HEADS = {
  llama: ["LlamaForSequenceClassification", "score"],
  modernbert: ["ModernBertForSequenceClassification", "classifier"],
};

/** A published body under the head that test/fixtures/real.py gave it. */
async function withFixedHead(model: string, revision: string) {
  const files = ["config.json", "model.safetensors", "tokenizer.json", "tokenizer_config.json"];
  const snapshot = await new Hub().open(model, revision);
  await snapshot.fetch(files);
  const folder = scratchFolder();
  for (const file of files) cpSync(join(snapshot.folder, file), join(folder, file), { dereference: true });
  const { hidden_size: width, model_type } = readJson(join(folder, "config.json"));
  const [architecture, name] = HEADS[model_type];
  const head = floats(
    [1, width],
    Array.from({ length: width }, (_, index) => (((index * 37) % 64) - 32) / 512),
  );
  const weights = join(folder, "model.safetensors");
  const bias = name === "classifier" && { "classifier.bias": floats([1], [0]) };
  writeTensors(weights, { ...readTensors(weights), [`${name}.weight`]: head, ...bias });
  editJson(join(folder, "config.json"), { architectures: [architecture], num_labels: 1 });
  return folder;
}

// Copying weights blocks for longer than an idle connection lasts, so it comes before the first request.
const classifiers = [];
for (const file of readdirSync(REFERENCES)) {
  const { model, revision } = readJson(join(REFERENCES, file));
  const hasHead = /^(cross-encoder|distilbert)\//.test(model);
  classifiers.push({ file, model, scorer: hasHead ? `${model}@${revision}` : await withFixedHead(model, revision) });
}
const platform = await startPlatform({ env: process.env });

test.for(classifiers)("$model matches transformers", async ({ file, model, scorer }) => {
  const largest = await expectParity(platform, scorer, join(REFERENCES, file));
  console.log(`${model}: the largest difference is ${largest.toExponential(1)}`);
});

const { entries } = readJson("test/fixtures/references/real-language-models.json");

test.for(entries.map((entry) => [entry.name, entry]))("SmolLM2 as %s matches PyTorch", async ([name, entry]) => {
  // A sum of hundreds misses 1e-4, as PyTorch's own does beside fp64 (see docs/models.md). It is held to a millionth.
  const tolerance = entry.scorer.log_probability
    ? 1e-6 * Math.max(...entry.results.map(({ score }) => -score))
    : undefined;
  const largest = await expectResults(platform, entry.scorer, entry, tolerance);
  console.log(`${name}: the largest difference is ${largest.toExponential(1)}`);
});
