import { spawn } from "node:child_process";
import { existsSync } from "node:fs";
import { createInterface } from "node:readline";
import { CACHE, env, run } from "./python.ts";
import type { TextGroup, Timed } from "./workloads.ts";

export const METHODS = { padded: "padded", alone: "one at a time", reused: "KV reused by hand" };
export type Method = keyof typeof METHODS;
export type Dtype = "bfloat16" | "float32";

export function checkpointOf(shape: string, python: string): string {
  const folder = `${CACHE}/${shape}`;
  if (!existsSync(folder)) run(python, ["bench/checkpoints.py", shape, folder]);
  return folder;
}

export interface Transformers {
  score(method: Method, dtype: Dtype, groups: TextGroup[]): Promise<Timed>;
  stop(): void;
}

/** transformers in a process that stays loaded. It times itself, so the pipe costs it nothing. */
export function startTransformers(python: string, checkpoint: string, threads: number, device = "cpu"): Transformers {
  const child = spawn(python, ["bench/baseline.py", checkpoint, `${threads}`, device], {
    env,
    stdio: ["pipe", "pipe", 2],
  });
  const answers = createInterface(child.stdout as NodeJS.ReadableStream)[Symbol.asyncIterator]();
  return {
    async score(method, dtype, groups) {
      child.stdin?.write(`${JSON.stringify({ method, dtype, groups })}\n`);
      const { done, value } = await answers.next();
      if (done) throw new Error("The transformers baseline stopped.");
      return JSON.parse(value);
    },
    stop: () => void child.stdin?.end(),
  };
}
