import { existsSync, renameSync, rmSync, statSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { checkpoint, copyOf, floats, withConfig, withTensors } from "../support/checkpoints.ts";
import { startPlatform } from "../support/platform.ts";

const platform = await startPlatform();

function changed(name: string, file: string, change: (path: string) => void) {
  const folder = copyOf(name);
  change(join(folder, file));
  return folder;
}
const renamedHead = (tensors) => {
  tensors["v_head.weight"] = tensors["score.weight"];
  delete tensors["score.weight"];
};
const extraNorm = (tensors) => {
  tensors["model.layers.0.self_attn.q_norm.weight"] = floats([8], Array(8).fill(1));
};
const asIntegers = (tensors) => {
  tensors["score.weight"].dtype = "I32";
};

test.for<[string, () => string, string]>([
  ["a renamed head", () => withTensors("llama", renamedHead), "score.weight is missing"],
  ["a plain language model", () => withConfig("llama", { architectures: ["LlamaForCausalLM"] }), "LlamaForCausalLM"],
  [
    "an unknown architecture",
    () => withConfig("llama", { architectures: ["OlmoForSequenceClassification"] }),
    "OlmoForSequenceClassification",
  ],
  ["another model_type", () => withConfig("llama", { model_type: "granite" }), "granite"],
  ["an unknown rope kind", () => withConfig("llama", { rope_scaling: { rope_type: "longrope" } }), "longrope"],
  ["dynamic rope", () => withConfig("llama", { rope_scaling: { type: "dynamic", factor: 2 } }), "dynamic"],
  ["partial rotation", () => withConfig("llama", { partial_rotary_factor: 0.5 }), "partial_rotary_factor"],
  ["an unknown activation", () => withConfig("llama", { hidden_act: "mish" }), "mish"],
  ["quantized weights", () => withConfig("llama", { quantization_config: { bits: 4 } }), "quantiz"],
  ["relative positions", () => withConfig("bert", { position_embedding_type: "relative_key" }), "relative_key"],
  ["a tensor with no place", () => withTensors("llama", extraNorm), "q_norm"],
  ["fewer layers than it stores", () => withConfig("llama", { num_hidden_layers: 1 }), "model.layers.1."],
  ["a wrong shape", () => withConfig("llama", { intermediate_size: 64 }), "gate_proj"],
  ["integer weights", () => withTensors("llama", asIntegers), "I32"],
  [
    "a cut file",
    () => changed("llama", "model.safetensors", (p) => truncateSync(p, statSync(p).size - 9)),
    "cut short",
  ],
  ["an LFS pointer", () => changed("llama", "model.safetensors", (p) => writeFileSync(p, "version 1")), "LFS"],
  ["a missing shard", () => changed("llama-bf16-sharded", "model-00002-of-00003.safetensors", rmSync), "00002"],
  [
    "pickled weights",
    () => changed("bert", "model.safetensors", (p) => renameSync(p, join(p, "../pytorch_model.bin"))),
    "pytorch_model.bin",
  ],
  ["no tokenizer", () => changed("llama", "tokenizer.json", rmSync), "tokenizer.json"],
  ["a broken config", () => changed("llama", "config.json", (p) => writeFileSync(p, "{")), "config.json"],
  ["a broken template", () => changed("llama", "chat_template.jinja", (p) => writeFileSync(p, "{% if")), "template"],
  ["an adapter", () => changed("llama", "adapter_config.json", (p) => writeFileSync(p, "{}")), "PEFT"],
  ["a broken export", () => changed("onnx-gpt2", "model.onnx", (p) => writeFileSync(p, "text")), "ONNX Runtime"],
])("a checkpoint with %s is refused at load, by name", async ([, make, named]) => {
  const folder = make();
  const refusal = await platform.refusal(folder);
  expect(refusal).toMatchObject({ status: 422, code: "model_unsupported", message: expect.stringContaining(named) });
  expect(refusal.message).toContain(folder);
  expect(JSON.stringify((await platform.call("/v1/models")).body)).not.toContain(folder);
});

test("a decoder with no template needs the raw format", async () => {
  const folder = changed("llama", "chat_template.jinja", rmSync);
  expect(await platform.refusal(folder)).toMatchObject({ status: 400, param: "scorer.format" });
  const raw = (model: string) => platform.scores({ type: "model", model, format: "raw" }, "Q: ", ["A"]);
  expect(await raw(folder)).toEqual(await raw(checkpoint("llama")));
});

test("a checkpoint's own code is ignored", async () => {
  const folder = withConfig("llama", { auto_map: { AutoModelForSequenceClassification: "modeling.Custom" } });
  writeFileSync(join(folder, "modeling.py"), `open(${JSON.stringify(join(folder, "ran"))}, "w")`);
  expect(await platform.scores(folder, "Hi", ["Hello"])).toEqual(
    await platform.scores(checkpoint("llama"), "Hi", ["Hello"]),
  );
  expect(existsSync(join(folder, "ran"))).toBe(false);
});

test("a folder that is not there is not found", async () => {
  expect(await platform.refusal(checkpoint("absent"))).toMatchObject({ status: 404, code: "model_not_found" });
});
