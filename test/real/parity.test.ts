import { cpSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { test } from "vitest";
import { Hub } from "../../gpu-workers/hub/hub.ts";
import { editJson, floats, readJson, readTensors, writeTensors } from "../support/checkpoints.ts";
import { expectParity } from "../support/parity.ts";
import { startPlatform } from "../support/platform.ts";
import { scratchFolder } from "../support/scratch.ts";

const REFERENCES = "test/fixtures/references/real";
const platform = await startPlatform({ env: process.env });

/** A published language model under the head that test/fixtures/real.py gave it. */
async function withFixedHead(model: string, revision: string) {
  const files = ["config.json", "model.safetensors", "tokenizer.json", "tokenizer_config.json"];
  const snapshot = await new Hub().open(model, revision);
  await snapshot.fetch(files);
  const folder = scratchFolder();
  for (const file of files) cpSync(join(snapshot.folder, file), join(folder, file), { dereference: true });
  const { hidden_size: width } = readJson(join(folder, "config.json"));
  const head = floats(
    [1, width],
    Array.from({ length: width }, (_, index) => (((index * 37) % 64) - 32) / 512),
  );
  const weights = join(folder, "model.safetensors");
  writeTensors(weights, { ...readTensors(weights), "score.weight": head });
  editJson(join(folder, "config.json"), { architectures: ["LlamaForSequenceClassification"], num_labels: 1 });
  return folder;
}

test.for(readdirSync(REFERENCES))("%s matches transformers", async (file) => {
  const { model, revision } = readJson(join(REFERENCES, file));
  const scorer = model.startsWith("cross-encoder/") ? `${model}@${revision}` : await withFixedHead(model, revision);
  const largest = await expectParity(platform, scorer, join(REFERENCES, file));
  console.log(`${model}: the largest difference is ${largest.toExponential(1)}`);
});
