import { readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { readCheckpoint } from "../../gpu-workers/checkpoint/checkpoint.ts";
import { openFolder } from "../../gpu-workers/checkpoint/files.ts";
import { readPickle } from "../../gpu-workers/checkpoint/pickle.ts";
import { listSafetensors } from "../../gpu-workers/checkpoint/safetensors.ts";
import type { TensorLister } from "../../gpu-workers/checkpoint/stored-tensor.ts";
import { listTorchTensors } from "../../gpu-workers/checkpoint/torch-tensors.ts";
import { sentencePieceDefinition } from "../../gpu-workers/text/sentencepiece.ts";
import { RequestError } from "../../shared/errors.ts";
import { checkpoint, published, readJson, renamed } from "../support/checkpoints.ts";
import { startPlatform } from "../support/platform.ts";
import { filesIn, scratchFolder } from "../support/scratch.ts";
import { pickled, tensor, text } from "../support/torch-file.ts";
import { byteEdits, jsonEdits, withByteEdits, withJsonEdits } from "./inputs.ts";
import { fuzz, PATIENTLY, unlessRefused } from "./runs.ts";

const path = join(scratchFolder(), "weights");

/** Tensors are mapped into memory by these ranges. */
async function expectWithinFile(list: TensorLister, file: Buffer) {
  writeFileSync(path, file);
  for (const { offset, bytes } of (await unlessRefused(RequestError, () => list(path, "weights")))?.values() ?? []) {
    expect(offset >= 0 && bytes >= 0 && offset + bytes <= file.length).toBe(true);
  }
}

test.for([
  ["qwen2/model.safetensors", listSafetensors],
  ["deberta-v3/pytorch_model.bin", listTorchTensors],
  ["distilbert/pytorch_model.bin", listTorchTensors],
] as const)("damaged, %s is refused or its tensors lie within it", PATIENTLY, ([name, list]) => {
  const original = readFileSync(checkpoint(name));
  return fuzz(byteEdits, 200, (edits) => expectWithinFile(list, withByteEdits(original, edits)));
});

test("a safetensors header with wrong values is refused, or its tensors lie within the file", PATIENTLY, () => {
  const original = readFileSync(checkpoint("qwen2/model.safetensors"));
  const end = 8 + original.readUInt32LE();
  const header = JSON.parse(original.subarray(8, end).toString());
  return fuzz(jsonEdits, 200, (edits) => {
    const edited = Buffer.from(JSON.stringify(withJsonEdits(header, edits)));
    const file = Buffer.concat([Buffer.alloc(8), edited, original.subarray(end)]);
    file.writeUInt32LE(edited.length);
    return expectWithinFile(listSafetensors, file);
  });
});

// An archive's checksum stops most damage before it reaches the pickle.
test("a damaged pickle is read to a place within it, or refused in its reader's own words", PATIENTLY, () => {
  const original = pickled("}q\x00(", text("a"), tensor({}), "q\x01", text("b"), "h\x01u");
  return fuzz(byteEdits, 3000, (edits) => {
    const bytes = withByteEdits(original, edits);
    let end = 0;
    try {
      ({ end } = readPickle(bytes, 0, () => {}));
    } catch (error) {
      expect(error.message).toMatch(/^its? /);
    }
    expect(end).toBeLessThanOrEqual(bytes.length);
  });
});

test("a damaged SentencePiece model is refused or read", PATIENTLY, async () => {
  const original = readFileSync(published("math-shepherd-mistral-7b-prm/tokenizer.model"));
  const outcomes = new Set();
  await fuzz(byteEdits, 300, async (edits) => {
    const read = () => sentencePieceDefinition(withByteEdits(original, edits), {});
    outcomes.add(typeof (await unlessRefused(RequestError, read)));
  });
  expect(outcomes).toEqual(new Set(["object", "undefined"]));
});

const folders = [checkpoint, published]
  .flatMap((pathOf) => readdirSync(pathOf("")).map((name) => ({ name, from: pathOf(name) })))
  .filter(({ from }) => statSync(from).isDirectory());

test("a config with wrong values is refused, or gives a graph", PATIENTLY, async () => {
  const copies = new Map(folders.map(({ name, from }) => [from, renamed(from, name)]));
  let graphs = 0;
  // The tokenizer is read next, and needs the built worker.
  function admit(): never {
    graphs++;
    throw new RequestError("model_too_large", "");
  }
  await fuzz(fc.tuple(fc.noBias(fc.constantFrom(...copies.keys())), jsonEdits), 300, async ([from, edits]) => {
    const name = copies.get(from);
    writeFileSync(join(name, "config.json"), JSON.stringify(withJsonEdits(readJson(join(from, "config.json")), edits)));
    await unlessRefused(RequestError, async () => readCheckpoint(await openFolder(name), { name, admit }));
  });
  expect(graphs).toBeGreaterThan(0);
});

const platform = await startPlatform({ args: ["--memory", "1GiB", "--threads", "1"] });

test("a checkpoint with one damaged file is refused or scores, and the platform lives", PATIENTLY, async () => {
  const files = folders.flatMap((folder) => filesIn(folder.from).map((file) => ({ ...folder, file })));
  const inputs = fc.tuple(fc.noBias(fc.constantFrom(...files)), jsonEdits, byteEdits);
  await fuzz(inputs, 30, async ([{ name, from, file }, inJson, inBytes]) => {
    const folder = renamed(from, name);
    const damaged = join(folder, file);
    const isJson = file.endsWith(".json");
    writeFileSync(
      damaged,
      isJson ? JSON.stringify(withJsonEdits(readJson(damaged), inJson)) : withByteEdits(readFileSync(damaged), inBytes),
    );
    const groups = [{ prompt: "What is 2 + 2?", completions: ["Add them.\n\nIt is 4."] }];
    const { status, body } = await platform.call("/v1/score", { scorer: folder, groups });
    rmSync(folder, { recursive: true });
    expect(status, body.error?.message).toBeOneOf([200, 400, 422]);
    expect(body.groups?.[0].results[0].error?.fault, JSON.stringify(body.groups)).not.toBe("platform");
  });
  expect(platform.output.stderr).not.toContain("started again");
});
