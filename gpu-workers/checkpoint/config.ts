import { z } from "zod";
import { type CheckpointFiles, readJson } from "./files.ts";
import { readSettings, unsupported } from "./refusal.ts";

/** What every architecture's config.json has. */
export interface Config {
  raw: unknown;
  architecture: string;
  modelType: string | undefined;
  labels: string[];
  padTokenId: number | undefined;
}

const configSchema = z.object({
  architectures: z.array(z.string().max(200)).min(1),
  model_type: z.string().max(200).optional(),
  id2label: z.record(z.string(), z.coerce.string()).nullish(),
  num_labels: z.int().positive().max(100_000).nullish(),
  pad_token_id: z.int().nullish(),
});

export async function readConfig(checkpoint: CheckpointFiles): Promise<Config> {
  if (checkpoint.files.includes("adapter_config.json")) {
    throw unsupported("it is a PEFT adapter (adapter_config.json). Merge it into its base model and save that");
  }
  if (!checkpoint.files.includes("config.json")) throw unsupported("it has no config.json");
  await checkpoint.fetch(["config.json"]);
  const raw = await readJson(checkpoint, "config.json");
  const config = readSettings(configSchema, raw, "config.json");

  const [architecture = ""] = config.architectures;
  const count = config.num_labels ?? Object.keys(config.id2label ?? { 0: "", 1: "" }).length;
  return {
    raw,
    architecture,
    modelType: config.model_type,
    labels: Array.from({ length: count }, (_, index) => config.id2label?.[index] ?? `LABEL_${index}`),
    padTokenId: config.pad_token_id ?? undefined,
  };
}
