import type { InferenceSession } from "onnxruntime-node";
import type { Program } from "./protocol.ts";

export function sessionOptions(
  { kind, device }: Program,
  threads: number,
  weightsFolder: string,
): InferenceSession.SessionOptions {
  return {
    executionProviders: [device === "cuda" ? "cuda" : "cpu"],
    intraOpNumThreads: threads,
    // Memory patterns are recorded for each shape, and hardly two runs have the same.
    enableMemPattern: false,
    logSeverityLevel: 4,
    extra: {
      session: {
        model_external_initializers_file_folder_path: weightsFolder,
        // Threads spin between operators. Between runs the cores are wanted for HTTP and for other models.
        force_spinning_stop: "1",
        // The runtime would otherwise move a node that CUDA lacks to the CPU, without a word.
        ...(kind === "built" && device === "cuda" && { disable_cpu_ep_fallback: "1" }),
      },
    },
  };
}
