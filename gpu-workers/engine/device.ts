import { existsSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { messageOf } from "../../shared/errors.ts";
import type { DeviceChoice } from "../../shared/worker-options.ts";
import { Graph } from "../graph/graph.ts";
import { ElementType } from "../graph/onnx.ts";
import type { Device } from "../graph/target.ts";
import type { BuiltProgram } from "../inference/protocol.ts";
import { InferenceProcess } from "./inference-process.ts";

/** Where a worker's models run. Rejects, with the remedy, when CUDA is asked for and cannot be used. */
export async function chooseDevice(choice: DeviceChoice, log: (message: string) => void): Promise<Device> {
  if (choice !== "cuda" && process.env.REWARDLINE_REHEARSE_CUDA === "1") return "rehearsal";
  if (choice === "cpu" || (choice === "auto" && !hasCudaProvider())) return "cpu";
  const problem = await cudaProblem();
  if (!problem) return "cuda";
  if (choice === "cuda")
    throw new Error(`--device cuda cannot be used. ${problem} Or use --device cpu, or REWARDLINE_DEVICE=cpu.`);
  log(`Models run on the CPU, and --device cpu leaves this check out. ${problem}`);
  return "cpu";
}

/** Why CUDA cannot be used and what to do about it, or undefined when a product has just been computed on it. */
export async function cudaProblem(): Promise<string | undefined> {
  if (process.platform !== "linux" || process.arch !== "x64")
    return "ONNX Runtime for Node has CUDA only on Linux x64.";
  if (!hasCudaProvider()) {
    const command = `ONNXRUNTIME_NODE_INSTALL=cuda12 node ${join(runtimeFolder(), "script/install.js")}`;
    return `ONNX Runtime's CUDA provider is not installed. Download it with "${command}".`;
  }
  const runner = new InferenceProcess(new URL("./inference.js", import.meta.url));
  try {
    await runner.load(trialProgram(), 1);
    const segment = { past: [], tokens: Int32Array.of(1), types: undefined, reads: [0], asked: undefined, block: 0 };
    await runner.run({ segments: [segment], pastCapacity: 0 });
    return undefined;
  } catch (error) {
    const remedy =
      "It needs an NVIDIA GPU that this process can see, its driver, and the libraries of CUDA 13 and cuDNN 9.";
    return `ONNX Runtime's CUDA provider did not start (${messageOf(error).trim().slice(-400)}). ${remedy}`;
  } finally {
    await runner.stop();
  }
}

export function hasCudaProvider(): boolean {
  return existsSync(join(runtimeFolder(), "bin/napi-v6/linux/x64/libonnxruntime_providers_cuda.so"));
}

function runtimeFolder(): string {
  return dirname(createRequire(import.meta.url).resolve("onnxruntime-node/package.json"));
}

function trialProgram(): BuiltProgram {
  const graph = new Graph();
  const x = graph.cast(graph.reshape(graph.input("tokens", ElementType.int32, ["all"]), [-1, 1]), "float16");
  graph.output("logits", graph.cast(graph.op("Gemm", [x, x], { transB: 1 }), "float32"), ["all", "all"]);
  const layout = { isCausal: false, isSplit: false, cacheWidths: [], rotaries: [], neighbourCount: 0 };
  return { kind: "built", device: "cuda", precision: "fp16", graph: graph.encode(), weightsFolder: ".", ...layout };
}
