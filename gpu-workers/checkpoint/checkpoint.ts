import { FAMILIES } from "../families/table.ts";
import { readVocabulary, TEXT_FILES, type Vocabulary } from "../text/vocabulary.ts";
import { findSafetensors } from "./built.ts";
import { type Config, readConfig } from "./config.ts";
import { digestOf, stampOf } from "./digest.ts";
import { findExport } from "./exported.ts";
import type { CheckpointFiles } from "./files.ts";
import type { Compiled } from "./format.ts";
import { unsupported } from "./refusal.ts";

export interface Checkpoint extends Compiled {
  config: Config;
  vocabulary: Vocabulary;
  isEncoder: boolean;
  digest: string;
  /** Weights are mapped from their files, so a write to one would change scores without this check. */
  isUnchanged(): Promise<boolean>;
}

/** Reads and checks a checkpoint. What its config rules out is refused before its weights are fetched. */
export async function readCheckpoint(source: CheckpointFiles): Promise<Checkpoint> {
  const config = await readConfig(source);
  const format = (await findSafetensors(source, config)) ?? findExport(source, config);
  if (!format) throw unsupported(whyNoWeights(source, config));
  if (!source.files.includes("tokenizer.json")) {
    throw unsupported("it has no tokenizer.json. Loading and saving its tokenizer with transformers writes one");
  }

  const files = ["config.json", ...TEXT_FILES.filter((name) => source.files.includes(name)), ...format.files];
  await source.fetch(files);
  const watched = ["config.json", ...TEXT_FILES, ...format.files];
  const stamp = await stampOf(source.folder, watched);
  const [compiled, vocabulary, digest] = await Promise.all([
    format.compile(),
    readVocabulary(source),
    digestOf(source.folder, files),
  ]);

  // An export's config can overstate its limit, as RoBERTa's does by two.
  const isExported = compiled.program.kind === "exported";
  const maxTokens = Math.min(compiled.maxTokens, isExported ? vocabulary.maxTokens : Infinity);
  if (!Number.isFinite(maxTokens)) throw unsupported("config.json has no max_position_embeddings");
  return {
    ...compiled,
    config,
    vocabulary,
    digest,
    maxTokens,
    isEncoder: compiled.isEncoder ?? "cls_token" in vocabulary.namedTokens,
    isUnchanged: async () => stamp === (await stampOf(source.folder, watched)),
  };
}

function whyNoWeights({ files }: CheckpointFiles, { architecture }: Config): string {
  if (!FAMILIES.has(architecture)) {
    const known = [...FAMILIES.keys()].join(", ");
    return `its architecture ${architecture} is none of ${known}, and it has no ONNX export (model.onnx)`;
  }
  return files.some((name) => name.startsWith("pytorch_model"))
    ? "its weights are only in pytorch_model.bin. Save them as safetensors"
    : "it has no model.safetensors, model.safetensors.index.json or model.onnx";
}
