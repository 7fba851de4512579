import { availableParallelism, totalmem } from "node:os";
import { MIB } from "../../shared/limits.ts";
import type { LaunchOptions } from "./launch.ts";

/** A container's limit, where there is one, is less than the machine's memory. */
const machineBytes = Math.min(totalmem(), process.constrainedMemory() || Infinity);

export const DEFAULT_WORKER: LaunchOptions["worker"] = {
  threads: availableParallelism(),
  memoryBytes: Math.floor((0.8 * machineBytes) / MIB) * MIB,
  cacheBytes: 512 * MIB,
  maxQueuedCompletions: 16_384,
  python: process.env.REWARDLINE_PYTHON || "python3",
  allowsPrivateEndpoints: /^(1|true)$/i.test(process.env.REWARDLINE_ALLOW_PRIVATE_ENDPOINTS ?? ""),
};
