import { RequestError } from "../../shared/errors.ts";
import type { Precision, Purpose } from "../../shared/schemas/scorer.ts";
import { type Checkpoint, type CheckpointOptions, readCheckpoint } from "../checkpoint/checkpoint.ts";
import type { Programs } from "../checkpoint/compiled.ts";
import type { CheckpointFiles } from "../checkpoint/files.ts";
import { type EngineModel, engineModel } from "../engine/model.ts";
import { precisionsOf } from "../graph/target.ts";
import { ModelText } from "../text/model-text.ts";
import { tryText } from "../text/trial.ts";

/** A checkpoint that has been checked, with its tokenizer ready. The engine loads its weights when they are needed. */
export interface OpenModel
  extends Omit<Checkpoint, "vocabulary" | "program" | "size" | "logProbabilities" | "programsIn"> {
  name: string;
  revision: string | null;
  text: ModelText;
  /** In its device's default precision. */
  engineModels: EngineModels;
  /** Those in other precisions that have been asked for. The engine loads and caches each apart. */
  variants: Map<Precision, EngineModels>;
  build: ((precision: Precision) => EngineModels) | undefined;
}

interface EngineModels {
  main: EngineModel;
  /** A language model with its whole head, which is loaded only for log-probabilities. */
  likelihood: EngineModel | undefined;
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
  const { vocabulary, program, size, logProbabilities, programsIn, ...facts } = await readCheckpoint(files, options);
  const { description } = facts.format;
  if (facts.digest !== options.provenDigest) await tryText({ folder: files.folder, files: files.files, description });
  const modelsOf = ({ logProbabilities: whole, ...main }: Programs): EngineModels => ({
    main: engineModel(name, main.program, main.size, facts.maxTokens),
    likelihood: whole && engineModel(name, whole.program, whole.size, facts.maxTokens),
  });
  return {
    ...facts,
    name,
    revision,
    text: await ModelText.load(vocabulary, description),
    engineModels: modelsOf({ program, size, logProbabilities }),
    variants: new Map(),
    build: programsIn && ((precision) => modelsOf(programsIn(precision))),
  };
}

/** Refuses a precision that the model cannot have on its device. */
export function engineModelFor(
  model: OpenModel,
  purpose: Purpose | undefined,
  precision?: Precision | null,
): EngineModel {
  const { main, likelihood } = precision ? inPrecision(model, precision) : model.engineModels;
  return (purpose === "likelihood" && likelihood) || main;
}

export function everyEngineModel({ engineModels, variants }: OpenModel): EngineModel[] {
  return [engineModels, ...variants.values()].flatMap(({ main, likelihood }) =>
    likelihood ? [main, likelihood] : main,
  );
}

function inPrecision({ name, engineModels, variants, build }: OpenModel, precision: Precision): EngineModels {
  const refuse = (problem: string): RequestError =>
    new RequestError("invalid_request", `${name} ${problem}`, "scorer.precision");
  if (!build) throw refuse('is an ONNX export, which runs as it was exported. Leave "precision" out.');
  const { device } = engineModels.main.program;
  const [usual, other] = precisionsOf(device);
  if (precision === usual) return engineModels;
  if (precision !== other) {
    const [here, needed] = device === "cpu" ? ["the CPU", "cuda"] : ["CUDA", "cpu"];
    throw refuse(
      `runs on ${here}, which has no ${precision}. Use "${usual}" or "${other}", or a worker with --device ${needed}.`,
    );
  }
  const variant = variants.get(precision) ?? build(precision);
  variants.set(precision, variant);
  return variant;
}
