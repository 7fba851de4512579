import { execFile } from "node:child_process";
import { createRequire } from "node:module";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { cudaProblem } from "../../gpu-workers/engine/device.ts";
import { messageOf } from "../../shared/errors.ts";
import { formatBytes } from "../../shared/limits.ts";
import { DEFAULT_WORKER } from "../platform/defaults.ts";
import { examine, type Finding } from "./finding.ts";

const OLDEST_NODE = "20.20";
const TRIAL_TIMEOUT_MS = 60_000;
const REINSTALL =
  "Install Rewardline again on this machine, with its optional dependencies. On Linux it needs glibc, which Alpine lacks.";

/** Whether this machine can run a platform or a worker. Nothing here uses the network. */
export async function* examineMachine(python: string, signal: AbortSignal): AsyncGenerator<Finding> {
  const require = createRequire(import.meta.url);
  const native = (check: string, look: () => Promise<string>): Promise<Finding> =>
    examine(check, () =>
      look().catch((error: unknown) => {
        throw new Error(`It does not load (${messageOf(error).split("\n")[0]}). ${REINSTALL}`);
      }),
    );
  const evaluate = (name: string, expression: string): Promise<string> =>
    outputOf(process.execPath, ["--eval", trialOf(expression), require.resolve(name)], signal);

  yield nodeFinding(process.versions.node);
  yield await native("ONNX Runtime", () => evaluate("onnxruntime-node", "loaded.env.versions.node"));
  yield await native("tokenizers", () => evaluate("tokenizers", "'loaded'"));
  yield await native("workerd", async () => {
    const { default: binary } = createRequire(require.resolve("miniflare"))("workerd");
    return outputOf(binary, ["--version"], signal);
  });
  const sandboxTrial = fileURLToPath(new URL("verifiers/sandbox-trial.js", import.meta.url));
  yield await examine("sandbox", () => outputOf(process.execPath, [sandboxTrial, python], signal), "note");
  yield await examine("CUDA", async () => {
    const problem = await cudaProblem();
    if (!problem) return "it computed a trial product";
    if (process.env.REWARDLINE_DEVICE === "cuda") throw new Error(`REWARDLINE_DEVICE asks for it. ${problem}`);
    return { status: "note", detail: `Models will run on the CPU. ${problem}` };
  });
}

export function nodeFinding(version: string): Finding {
  if (version.localeCompare(OLDEST_NODE, "en", { numeric: true }) < 0) {
    return { check: "Node", status: "fault", detail: `${version} is too old. Install ${OLDEST_NODE}, 22 or 24.` };
  }
  const { threads, memoryBytes } = DEFAULT_WORKER;
  const size = `${threads} threads and ${formatBytes(memoryBytes)} for a worker`;
  return { check: "Node", status: "ok", detail: `${version} on ${process.platform} ${process.arch}, with ${size}` };
}

/** Native code is loaded in a process of its own, since a library that does not fit the machine can crash. */
function trialOf(expression: string): string {
  return `try { const loaded = require(process.argv[1]); console.log(${expression}); }
    catch (error) { console.error(error.message); process.exitCode = 1; }`;
}

async function outputOf(file: string, args: string[], signal: AbortSignal): Promise<string> {
  const env = { ...process.env, ORT_DISABLE_TELEMETRY: "1" };
  try {
    return (await promisify(execFile)(file, args, { env, signal, timeout: TRIAL_TIMEOUT_MS })).stdout.trim();
  } catch (error) {
    const { stderr, signal: killedBy } = error as { stderr?: string; signal?: string };
    throw new Error(stderr?.trim() || (killedBy ? `its trial ended with ${killedBy}` : messageOf(error)));
  }
}
