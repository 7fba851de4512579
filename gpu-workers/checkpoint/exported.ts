import { stat } from "node:fs/promises";
import { join } from "node:path";
import { z } from "zod";
import { size } from "../families/family.ts";
import type { Device } from "../graph/target.ts";
import type { Compiled } from "./compiled.ts";
import type { Config } from "./config.ts";
import type { CheckpointFiles } from "./files.ts";
import { readSettings } from "./refusal.ts";

const configSchema = z.object({
  max_position_embeddings: size.nullish(),
  n_positions: size.nullish(),
  vocab_size: size.nullish(),
  num_attention_heads: size.nullish(),
  intermediate_size: size.nullish(),
});

/** An ONNX file that someone exported, with any external data that is named after it. */
export function findExport(
  checkpoint: CheckpointFiles,
  config: Config,
): { files: string[]; compile(device: Device): Promise<Compiled> } | undefined {
  const entry = ["model.onnx", "onnx/model.onnx"].find((name) => checkpoint.files.includes(name));
  if (!entry) return undefined;
  const settings = readSettings(configSchema, config.raw, "config.json");
  const files = checkpoint.files.filter((name) => name.startsWith(entry));
  return {
    files,
    async compile(device) {
      const entries = await Promise.all(files.map((name) => stat(join(checkpoint.folder, name))));
      return {
        program: { kind: "exported", device, path: join(checkpoint.folder, entry), labels: config.labels.length },
        logProbabilities: undefined,
        programsIn: undefined,
        outputs: config.labels.length,
        isEncoder: undefined,
        maxTokens: settings.max_position_embeddings ?? settings.n_positions ?? Infinity,
        vocabularySize: settings.vocab_size ?? Infinity,
        size: {
          // The runtime holds the file's tensors beside its own packed copies while it loads.
          weightBytes: 2 * entries.reduce((sum, file) => sum + file.size, 0),
          heads: settings.num_attention_heads ?? 16,
          widestLayer: settings.intermediate_size ?? 4096,
        },
      };
    },
  };
}
