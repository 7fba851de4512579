/** How a worker is run. The launcher passes these as JSON in the variable REWARDLINE_WORKER. */
export interface WorkerOptions {
  port: number;
  /** Authenticates the edge. */
  token: string;
  threads: number;
  memoryBytes: number;
  cacheBytes: number;
  maxQueuedCompletions: number;
  /** The interpreter that runs Python programs: a path, or a name on PATH. */
  python: string;
  /** Whether endpoints may be at loopback, private and other addresses that are not public. */
  allowsPrivateEndpoints: boolean;
}
