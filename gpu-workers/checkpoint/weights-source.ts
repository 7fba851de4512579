import { z } from "zod";
import { FAMILIES } from "../families/table.ts";
import type { Evidence } from "../formats/evidence.ts";
import { type Format, recognise } from "../formats/recognise.ts";
import type { Device } from "../graph/target.ts";
import { compileNetwork } from "./built.ts";
import type { Compiled } from "./compiled.ts";
import type { Config } from "./config.ts";
import { findExport } from "./exported.ts";
import type { CheckpointFiles } from "./files.ts";
import { readSettings, unsupported } from "./refusal.ts";
import { findTensorFiles } from "./tensor-files.ts";

/** How a checkpoint holds its weights. It is found, and its config checked, before they are downloaded. */
export interface WeightsSource {
  files: string[];
  /** Called once the files are there. */
  compile(device: Device): Promise<Compiled & { format: Format }>;
}

const unquantizedSchema = z.object({ quantization_config: z.null({ error: "quantized weights" }).optional() });

/** Tensors of a family that we know, or else an export. */
export async function findWeights(checkpoint: CheckpointFiles, evidence: Evidence): Promise<WeightsSource> {
  const { config } = evidence;
  const family = FAMILIES.get(config.modelType ?? "");
  const tensorFiles = family && (await findTensorFiles(checkpoint));
  if (family && tensorFiles) {
    readSettings(unquantizedSchema, config.raw, "config.json");
    const network = family.read(config.raw);
    return {
      files: tensorFiles.files,
      async compile(device) {
        const tensors = await tensorFiles.list();
        const format = recognise({ ...evidence, tensorNames: [...tensors.keys()] });
        return { ...compileNetwork(network, format, config.labels.length, tensors, device), format };
      },
    };
  }

  const exported = findExport(checkpoint, config);
  if (!exported) throw unsupported(whyNoWeights(config));
  const format = recognise(evidence);
  if (format.head !== "sequence" || format.description.steps) {
    throw unsupported(`it is an ONNX export of ${config.architecture}, and an export must give one score a sequence`);
  }
  return { files: exported.files, compile: async (device) => ({ ...(await exported.compile(device)), format }) };
}

function whyNoWeights({ architecture, modelType = "none" }: Config): string {
  if (FAMILIES.has(modelType)) return "it has no model.safetensors, pytorch_model.bin, index of shards or model.onnx";
  const known = [...FAMILIES.keys()].join(", ");
  return `its architecture ${architecture} has the model_type ${modelType}, which is none of ${known}, and it has no ONNX export (model.onnx)`;
}
