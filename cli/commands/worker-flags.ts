import { type Command, Option } from "commander";
import { formatBytes } from "../../shared/limits.ts";
import { DEVICE_CHOICES, type DeviceChoice } from "../../shared/worker-options.ts";
import { DEFAULT_WORKER } from "../platform/defaults.ts";
import { byteSize, wholeNumber } from "./arguments.ts";

export interface WorkerFlags {
  device: DeviceChoice;
  threads: number;
  memory: number;
  cache: number;
  maxQueue: number;
  python: string;
  allowPrivateEndpoints?: boolean;
}

/** The options that `serve` and `worker` share. */
export function withWorkerFlags(command: Command): Command {
  const size = (flags: string, description: string, bytes: number): Option =>
    new Option(flags, description).argParser(byteSize).default(bytes, formatBytes(bytes));
  const device = new Option("--device <device>", "where models run: auto takes CUDA if it works");
  return command
    .addOption(device.choices(DEVICE_CHOICES).default("auto").env("REWARDLINE_DEVICE"))
    .option(
      "--threads <n>",
      "threads for inference, and checks of one request at once",
      wholeNumber(1, 1024),
      DEFAULT_WORKER.threads,
    )
    .addOption(size("--memory <size>", "the budget for models, inputs and the cache", DEFAULT_WORKER.memoryBytes))
    .addOption(size("--cache <size>", "the most that the prefix cache keeps", DEFAULT_WORKER.cacheBytes))
    .option(
      "--max-queue <n>",
      "completions of one account that may wait",
      wholeNumber(1),
      DEFAULT_WORKER.maxQueuedCompletions,
    )
    .option("--python <path>", "the interpreter for Python programs (REWARDLINE_PYTHON)", DEFAULT_WORKER.python)
    .option(
      "--allow-private-endpoints",
      "let endpoints be at private addresses (REWARDLINE_ALLOW_PRIVATE_ENDPOINTS=1)",
    );
}

export function workerOf(flags: WorkerFlags): typeof DEFAULT_WORKER {
  const { device, threads, memory: memoryBytes, cache: cacheBytes, maxQueue: maxQueuedCompletions, python } = flags;
  const allowsPrivateEndpoints = flags.allowPrivateEndpoints ?? DEFAULT_WORKER.allowsPrivateEndpoints;
  return { device, threads, memoryBytes, cacheBytes, maxQueuedCompletions, python, allowsPrivateEndpoints };
}

/** It has no flag, since other users of a machine can read a command line. */
export function workerToken(): string {
  const token = process.env.REWARDLINE_WORKER_TOKEN?.trim() ?? "";
  if (/^[\w.~+/-]{16,}=*$/.test(token)) return token;
  throw new Error(
    "Set REWARDLINE_WORKER_TOKEN to a secret that the edge and its workers share: 16 or more letters and digits, " +
      'as from "openssl rand -hex 32".',
  );
}
