export const DEVICE_CHOICES = ["auto", "cpu", "cuda"] as const;
export type DeviceChoice = (typeof DEVICE_CHOICES)[number];

export type WorkerRole = "models" | "verifiers" | "both";

/** How a worker is run. The launcher passes these as JSON in the variable REWARDLINE_WORKER. */
export interface WorkerOptions {
  port: number;
  /** Authenticates the edge. */
  token: string;
  /** Where models run. By default `auto`, which takes CUDA if it works. */
  device?: DeviceChoice;
  threads: number;
  memoryBytes: number;
  cacheBytes: number;
  maxQueuedCompletions: number;
  /** The interpreter that runs Python programs: a path, or a name on PATH. */
  python: string;
  /** Whether endpoints may be at loopback, private and other addresses that are not public. */
  allowsPrivateEndpoints: boolean;
  /** For a worker that runs by itself. One that is started beside the edge has both roles, and stops at once. */
  service?: { role: WorkerRole; host: string; drainMs: number };
}
