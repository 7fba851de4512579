import { join } from "node:path";
import { messageOf } from "../../shared/errors.ts";
import { type Description, descriptionSchema } from "../../shared/schemas/description.ts";
import { validate } from "../../shared/schemas/validate.ts";
import type { Config } from "../checkpoint/config.ts";
import { type CheckpointFiles, readJson } from "../checkpoint/files.ts";
import { PythonCall } from "../checkpoint/pickle.ts";
import { unsupported } from "../checkpoint/refusal.ts";
import { readTorchFile } from "../checkpoint/torch-file.ts";

const DESCRIPTION_FILE = "rewardline.json";
const TRAINER_FILE = "training_args.bin";

/** What a checkpoint's format is recognised from. */
export interface Evidence {
  /** The last two parts of its name, in lower case. */
  name: string;
  config: Config;
  /** Empty until the weights are there. */
  tensorNames: string[];
  /** The settings that transformers' Trainer saved beside a token classifier. */
  trainer: { className: string; stepSeparator: string | undefined } | undefined;
  given: { description: Description; origin: string } | undefined;
}

/** `evidenceFiles` are those that were looked for, whether or not the checkpoint has them. */
export async function gatherEvidence(
  checkpoint: CheckpointFiles,
  config: Config,
  name: string,
  recorded: Description | null | undefined,
): Promise<{ evidence: Evidence; evidenceFiles: string[] }> {
  const evidenceFiles: string[] = [];
  async function has(file: string): Promise<boolean> {
    evidenceFiles.push(file);
    if (!checkpoint.files.includes(file)) return false;
    await checkpoint.fetch([file]);
    return true;
  }
  let given = recorded ? { description: recorded, origin: "the description given with it" } : undefined;
  if (!given && (await has(DESCRIPTION_FILE))) {
    given = { description: await readDescription(checkpoint), origin: DESCRIPTION_FILE };
  }
  const needsTrainer = config.architecture.endsWith("ForTokenClassification") && !given?.description.steps?.marker;
  const trainer = needsTrainer && (await has(TRAINER_FILE)) ? await readTrainer(checkpoint.folder) : undefined;
  return { evidence: { name: shortName(name), config, tensorNames: [], trainer, given }, evidenceFiles };
}

/** A folder of the hub's cache stands for its model. Other folders higher up say nothing about a checkpoint. */
function shortName(name: string): string {
  const path = name.replace(/^.*models--(.+)--(.+)[\\/]snapshots[\\/]\w+$/, "$1/$2");
  return path.toLowerCase().split(/[\\/]/).slice(-2).join("/");
}

async function readDescription(checkpoint: CheckpointFiles): Promise<Description> {
  const raw = await readJson(checkpoint, DESCRIPTION_FILE);
  try {
    return validate(descriptionSchema, raw);
  } catch (error) {
    throw unsupported(`${DESCRIPTION_FILE} is not valid. ${messageOf(error).replace(/\.$/, "")}`);
  }
}

/** This pickle is the only place where TRL records its step separator. */
async function readTrainer(folder: string): Promise<Evidence["trainer"]> {
  try {
    const { value } = await readTorchFile(join(folder, TRAINER_FILE), () => {});
    if (!(value instanceof PythonCall && value.state instanceof Map)) throw new Error("it holds no settings");
    const separator: unknown = value.state.get("step_separator");
    return {
      className: value.callee.replace(/.*\./, ""),
      stepSeparator: typeof separator === "string" ? separator : undefined,
    };
  } catch (error) {
    const remedy = `Give the step marker in ${DESCRIPTION_FILE}`;
    throw unsupported(`${TRAINER_FILE} cannot be read: ${messageOf(error).slice(0, 400)}. ${remedy}`);
  }
}
