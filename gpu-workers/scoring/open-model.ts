import type { Purpose } from "../../shared/schemas/scorer.ts";
import { type Checkpoint, type CheckpointOptions, readCheckpoint } from "../checkpoint/checkpoint.ts";
import type { CheckpointFiles } from "../checkpoint/files.ts";
import { type EngineModel, engineModel } from "../engine/model.ts";
import { ModelText } from "../text/model-text.ts";
import { tryText } from "../text/trial.ts";

/** A checkpoint that has been checked, with its tokenizer ready. The engine loads its weights when they are needed. */
export interface OpenModel extends Omit<Checkpoint, "vocabulary" | "program" | "size" | "logProbabilities"> {
  name: string;
  revision: string | null;
  text: ModelText;
  engineModel: EngineModel;
  /** A language model with its whole head, which is loaded only for log-probabilities. */
  likelihoodModel: EngineModel | undefined;
}

export interface OpenOptions extends CheckpointOptions {
  /** Files with this digest have been opened before, and need no trial. */
  provenDigest?: string;
}

export async function openModel(
  name: string,
  revision: string | null,
  files: CheckpointFiles,
  options: OpenOptions,
): Promise<OpenModel> {
  const { vocabulary, program, size, logProbabilities, ...facts } = await readCheckpoint(files, options);
  const { description } = facts.format;
  if (facts.digest !== options.provenDigest) await tryText({ folder: files.folder, files: files.files, description });
  return {
    ...facts,
    name,
    revision,
    text: await ModelText.load(vocabulary, description),
    engineModel: engineModel(name, program, size, facts.maxTokens),
    likelihoodModel:
      logProbabilities && engineModel(name, logProbabilities.program, logProbabilities.size, facts.maxTokens),
  };
}

export function engineModelFor(model: OpenModel, purpose: Purpose | undefined): EngineModel {
  return (purpose === "likelihood" && model.likelihoodModel) || model.engineModel;
}
