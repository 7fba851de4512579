import type { Description } from "../../shared/schemas/description.ts";
import { gatherEvidence } from "../formats/evidence.ts";
import { type Format, isPlainLanguageModel, noRewardHead } from "../formats/recognise.ts";
import type { Device } from "../graph/target.ts";
import { TEXT_FILES, textFilesOf } from "../text/tokenizer-files.ts";
import { readVocabulary, type Vocabulary } from "../text/vocabulary.ts";
import type { Compiled } from "./compiled.ts";
import { type Config, readConfig } from "./config.ts";
import { digestOf, stampOf } from "./digest.ts";
import type { CheckpointFiles } from "./files.ts";
import { unsupported } from "./refusal.ts";
import { findWeights } from "./weights-source.ts";

export interface Checkpoint extends Compiled {
  config: Config;
  format: Format;
  /** The names of its head's outputs. */
  labels: string[];
  vocabulary: Vocabulary;
  isEncoder: boolean;
  digest: string;
  /** Weights are mapped from their files, so a write to one would change scores without this check. */
  isUnchanged(): Promise<boolean>;
}

export interface CheckpointOptions {
  /** Its name on the hub, or its folder. Some formats are known only by it. */
  name?: string;
  /** Takes the place of the checkpoint's own rewardline.json. */
  description?: Description | null;
  device?: Device;
  /** Refuses a plain language model before its weights are fetched. */
  needsRewardHead?: boolean;
  /** Can refuse it by its size, before its weights are read for the digest. */
  admit?(compiled: Compiled): void;
}

/** Reads and checks a checkpoint. What its config rules out is refused before its weights are fetched. */
export async function readCheckpoint(source: CheckpointFiles, options: CheckpointOptions = {}): Promise<Checkpoint> {
  const config = await readConfig(source);
  const { evidence, evidenceFiles } = await gatherEvidence(source, config, options.name ?? "", options.description);
  if (options.needsRewardHead && isPlainLanguageModel(evidence)) throw noRewardHead(config.architecture);
  const weights = await findWeights(source, evidence);

  const otherFiles = ["config.json", ...weights.files];
  const files = [...otherFiles, ...textFilesOf(source), ...evidenceFiles.filter((name) => source.files.includes(name))];
  await source.fetch(files);
  const watched = [...otherFiles, ...TEXT_FILES, ...evidenceFiles];
  const stamp = await stampOf(source.folder, watched);
  const compiled = await weights.compile(options.device ?? "cpu");
  options.admit?.(compiled);
  const vocabulary = await readVocabulary(source);

  // An export's config can overstate its limit, as RoBERTa's does by two.
  const isExported = compiled.program.kind === "exported";
  const maxTokens = Math.min(compiled.maxTokens, isExported ? vocabulary.maxTokens : Infinity);
  if (!Number.isFinite(maxTokens)) throw unsupported("config.json has no max_position_embeddings");
  return {
    ...compiled,
    config,
    labels: labelsOf(compiled, compiled.format.description, config),
    vocabulary,
    digest: await digestOf(source.folder, files),
    maxTokens,
    isEncoder: compiled.isEncoder ?? "cls_token" in vocabulary.namedTokens,
    isUnchanged: async () => stamp === (await stampOf(source.folder, watched)),
  };
}

function labelsOf({ outputs }: Compiled, { labels, label_tokens }: Description, config: Config): string[] {
  const count = outputs ?? label_tokens?.length ?? 0;
  if (labels && labels.length !== count) {
    throw unsupported(`its description names ${labels.length} labels, and its head has ${count} outputs`);
  }
  const known = labels ?? label_tokens?.map(String) ?? config.labels;
  return known.length === count ? known : Array.from({ length: count }, (_, index) => `LABEL_${index}`);
}
