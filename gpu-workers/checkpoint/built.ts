import { realpath } from "node:fs/promises";
import { join } from "node:path";
import { z } from "zod";
import type { Network } from "../families/family.ts";
import { FAMILIES } from "../families/table.ts";
import { PackedAttention } from "../graph/attention.ts";
import { Graph } from "../graph/graph.ts";
import { Layers } from "../graph/layers.ts";
import { Weights } from "../graph/weights.ts";
import type { Config } from "./config.ts";
import { type CheckpointFiles, readJson } from "./files.ts";
import type { Compiled, WeightsFormat } from "./format.ts";
import { readSettings, unsupported } from "./refusal.ts";
import { readSafetensorsHeader, type StoredTensor } from "./safetensors.ts";

const SINGLE = "model.safetensors";
const INDEX = "model.safetensors.index.json";

const indexSchema = z.object({ weight_map: z.record(z.string(), z.string()) });
const unquantizedSchema = z.object({ quantization_config: z.null({ error: "quantized weights" }).optional() });

/** Safetensors of a family that we know, for which we build the graph. */
export async function findSafetensors(checkpoint: CheckpointFiles, config: Config): Promise<WeightsFormat | undefined> {
  const family = FAMILIES.get(config.architecture);
  const entry = [SINGLE, INDEX].find((name) => checkpoint.files.includes(name));
  if (!family || !entry) return undefined;
  if (config.modelType !== family.modelType) {
    throw unsupported(`config.json gives ${config.architecture} the model_type ${config.modelType}`);
  }
  readSettings(unquantizedSchema, config.raw, "config.json");
  const network = family.read(config.raw);
  const shards = entry === SINGLE ? [SINGLE] : await readShardNames(checkpoint);
  return {
    files: [...new Set([entry, ...shards])],
    compile: async () => compile(network, config.labels.length, await readTensors(checkpoint.folder, shards)),
  };
}

async function readShardNames(checkpoint: CheckpointFiles): Promise<string[]> {
  await checkpoint.fetch([INDEX]);
  const { weight_map } = readSettings(indexSchema, await readJson(checkpoint, INDEX), INDEX);
  const shards = [...new Set(Object.values(weight_map))];
  const missing = shards.find((shard) => !checkpoint.files.includes(shard));
  if (missing !== undefined) throw unsupported(`the shard ${missing}, which ${INDEX} lists, is missing`);
  return shards;
}

async function readTensors(folder: string, shards: string[]): Promise<Map<string, StoredTensor>> {
  const tensors = new Map<string, StoredTensor>();
  for (const shard of shards) {
    for (const [stored, tensor] of await readSafetensorsHeader(await realpath(join(folder, shard)), shard)) {
      // Checkpoints that came from TensorFlow keep these names, which transformers also renames.
      const name = stored
        .replace(/LayerNorm\.gamma$/, "LayerNorm.weight")
        .replace(/LayerNorm\.beta$/, "LayerNorm.bias");
      if (tensors.has(name)) throw unsupported(`the tensor ${name} is stored twice`);
      tensors.set(name, tensor);
    }
  }
  return tensors;
}

function compile(network: Network, labels: number, tensors: Map<string, StoredTensor>): Compiled {
  const graph = new Graph();
  const weights = new Weights(graph, tensors);
  const attention = new PackedAttention(graph, network.isCausal);
  graph.output("logits", network.build(new Layers(graph, weights), attention, labels), ["read", labels]);
  weights.refuseUnused(network.harmlessTensors);

  const { isCausal, rotary, maxTokens, vocabularySize, heads, widestLayer } = network;
  const { cacheWidths } = attention;
  return {
    program: { kind: "built", graph: graph.encode(), weightsFolder: weights.folder, isCausal, cacheWidths, rotary },
    isEncoder: !isCausal,
    maxTokens,
    vocabularySize,
    size: { weightBytes: weights.residentBytes, heads, widestLayer },
  };
}
