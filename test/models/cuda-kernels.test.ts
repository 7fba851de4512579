import { readdirSync } from "node:fs";
import { expect, test } from "vitest";
import { readCheckpoint } from "../../gpu-workers/checkpoint/checkpoint.ts";
import { openFolder } from "../../gpu-workers/checkpoint/files.ts";
import { checkpoint, published, readJson } from "../support/checkpoints.ts";
import { nodesOf } from "../support/onnx-nodes.ts";

const { version, opset, kernels } = readJson("test/fixtures/references/cuda-kernels.json");
const folders = [
  ...readdirSync("test/fixtures/checkpoints").flatMap((name) => (name.startsWith("onnx") ? [] : checkpoint(name))),
  ...readdirSync("test/fixtures/formats").map(published),
];

const open = async (name: string, device = "cuda") => readCheckpoint(await openFolder(name), { name, device });
const withoutKernel = ({ graph }) =>
  nodesOf(graph).nodes.filter(({ op, type }) => !kernels[op]?.split(" ").includes(type));

test("the list of kernels is that of the installed runtime, at the graphs' opset", async () => {
  expect(version).toBe(readJson("package.json").dependencies["onnxruntime-node"]);
  expect(nodesOf((await open(checkpoint("llama"))).program.graph).opset).toBe(opset);
});

// A graph with any other node would be refused on a GPU.
test.for(folders)("CUDA has a kernel for every node of %s", async (folder) => {
  const { programsIn } = await open(folder);
  for (const { program, logProbabilities } of [programsIn("fp16"), programsIn("fp32")]) {
    expect(withoutKernel(program)).toEqual([]);
    if (logProbabilities) expect(withoutKernel(logProbabilities.program)).toEqual([]);
  }
});

test("it has none for int8's product", async () => {
  const { program } = (await open(checkpoint("llama"), "cpu")).programsIn("int8");
  expect(withoutKernel(program).map(({ op }) => op)).toContain("MatMulIntegerToFloat");
});

test("a decoder's products are in 16 bits but for its head, and its attention has no mask and no past", async () => {
  const { nodes } = nodesOf((await open(checkpoint("qwen3"))).program.graph);
  const layers = readJson(`${checkpoint("qwen3")}/config.json`).num_hidden_layers;
  const named = (name: string) => nodes.filter(({ op }) => op === name);
  expect(named("Gemm").map(({ type }) => type)).toEqual([...Array(7 * layers).fill("float16"), "float"]);
  expect(named("Attention").map(({ type, inputs }) => type + inputs.slice(3, 6).join(""))).toEqual(
    Array(2 * layers).fill("float16"),
  );
});
