import { fork } from "node:child_process";
import type { Description } from "../../shared/schemas/description.ts";
import type { CheckpointFiles } from "../checkpoint/files.ts";
import { unsupported } from "../checkpoint/refusal.ts";

export interface Trial extends Pick<CheckpointFiles, "folder" | "files"> {
  description: Description;
}

const LIMIT_MS = 60_000;
const HEAP_MIB = 1024;

/**
 * Tries a checkpoint's tokenizer and template in a process of their own. The tokenizers library aborts on some
 * malformed files, and a template can exhaust the heap: in the worker, either would end every request.
 */
export function tryText(trial: Trial): Promise<void> {
  // Relative to the bundle in dist/.
  const child = fork(new URL("./text-trial.js", import.meta.url), {
    execArgv: [`--max-old-space-size=${HEAP_MIB}`],
    stdio: ["ignore", "ignore", "ignore", "ipc"],
    timeout: LIMIT_MS,
    killSignal: "SIGKILL",
  });
  return new Promise<void>((resolve, reject) => {
    child.on("message", ({ refusal }: { refusal?: string }) => (refusal ? reject(unsupported(refusal)) : resolve()));
    child.on("close", () =>
      reject(unsupported("its tokenizer.json or chat template crashes the program that reads it")),
    );
    child.on("error", reject);
    child.send(trial);
  }).finally(() => child.kill("SIGKILL"));
}
