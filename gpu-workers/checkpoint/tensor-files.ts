import { realpath } from "node:fs/promises";
import { join } from "node:path";
import { z } from "zod";
import { type CheckpointFiles, readJson } from "./files.ts";
import { readSettings, unsupported } from "./refusal.ts";
import { listSafetensors } from "./safetensors.ts";
import type { StoredTensor, TensorLister } from "./stored-tensor.ts";
import { listTorchTensors } from "./torch-tensors.ts";

/** In order of preference. Each can also be in shards, which `NAME.index.json` lists. */
const WEIGHT_FILES = new Map<string, TensorLister>([
  ["model.safetensors", listSafetensors],
  ["pytorch_model.bin", listTorchTensors],
]);

const indexSchema = z.object({ weight_map: z.record(z.string(), z.string()) });

export interface TensorFiles {
  files: string[];
  /** Called once the files are there. */
  list(): Promise<Map<string, StoredTensor>>;
}

export async function findTensorFiles(checkpoint: CheckpointFiles): Promise<TensorFiles | undefined> {
  for (const [single, lister] of WEIGHT_FILES) {
    const entry = [single, `${single}.index.json`].find((name) => checkpoint.files.includes(name));
    if (!entry) continue;
    const shards = entry === single ? [single] : await readShardNames(checkpoint, entry);
    return { files: [...new Set([entry, ...shards])], list: () => listShards(checkpoint.folder, shards, lister) };
  }
  return undefined;
}

async function readShardNames(checkpoint: CheckpointFiles, index: string): Promise<string[]> {
  await checkpoint.fetch([index]);
  const { weight_map } = readSettings(indexSchema, await readJson(checkpoint, index), index);
  const shards = [...new Set(Object.values(weight_map))];
  const missing = shards.find((shard) => !checkpoint.files.includes(shard));
  if (missing !== undefined) throw unsupported(`the shard ${missing.slice(0, 200)}, which ${index} lists, is missing`);
  return shards;
}

async function listShards(folder: string, shards: string[], lister: TensorLister): Promise<Map<string, StoredTensor>> {
  const tensors = new Map<string, StoredTensor>();
  for (const shard of shards) {
    for (const [stored, tensor] of await lister(await realpath(join(folder, shard)), shard)) {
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
