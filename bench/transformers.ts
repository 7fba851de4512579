import { existsSync } from "node:fs";
import { CACHE, run } from "./python.ts";
import { startRival } from "./rival.ts";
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

export function startTransformers(python: string, checkpoint: string, threads: number, device = "cpu"): Transformers {
  const { ask, stop } = startRival(python, "bench/baseline.py", [checkpoint, `${threads}`, device]);
  return { score: (method, dtype, groups) => ask({ method, dtype, groups }), stop };
}
