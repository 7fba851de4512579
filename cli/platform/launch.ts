import { createHash, randomBytes } from "node:crypto";
import { once } from "node:events";
import { type AddressInfo, createServer } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import type { WorkerOptions } from "../../shared/worker-options.ts";
import { ROLES, type WorkerPools } from "../../shared/worker-pools.ts";
import { Child } from "./child.ts";
import type { DataFolder } from "./data-folder.ts";
import type { EdgeHostOptions } from "./edge-host.ts";
import { startRelay } from "./relay.ts";
import type { SignInBindings } from "./sign-in-link.ts";
import { stripeBindings } from "./stripe-variables.ts";

export interface LaunchOptions {
  /** Already owned by this process. */
  folder: DataFolder;
  key: string;
  host: string;
  port: number;
  worker: Omit<WorkerOptions, "port" | "token">;
  signIn?: SignInBindings | undefined;
  outside?: OutsideWorkers | undefined;
}

export interface OutsideWorkers {
  pools: WorkerPools;
  token: string;
  waitSeconds: number;
  /** Where they reach the edge, if not at its own URL. */
  edgeUrl: string | undefined;
}

export interface Platform {
  url: string;
  /** Resolves when requests can be served. */
  ready: Promise<unknown>;
  /** Rejects when a part has stopped and cannot be started again. */
  failed: Promise<never>;
  stop(): Promise<void>;
}

interface Part {
  name: string;
  child: Child;
  start(): Child;
}

const RESTART_DELAY_MS = 200;

/** Starts the edge, and a worker unless pools cover both roles, and starts either again if it dies. */
export async function launch({ folder, key, host, port, worker, signIn, outside }: LaunchOptions): Promise<Platform> {
  const token = outside?.token ?? randomBytes(24).toString("hex");
  // Read before anything listens, which would keep the process alive after a failure.
  const sealingKey = folder.sealingKey();
  const hasWorker = !ROLES.every((role) => outside?.pools[role]);
  // The port is chosen here so that the edge can start beside the worker, and so that it outlives a restart.
  const workerOptions: WorkerOptions = { ...worker, token, port: await freePort() };
  const relay = await startRelay(host, port, async () => Number(new URL(await ready.then(() => edge.child.url)).port));
  const reachableHost = host === "0.0.0.0" || host === "::" ? "127.0.0.1" : host.includes(":") ? `[${host}]` : host;
  const url = `http://${reachableHost}:${relay.port}`;
  const edgeOptions: EdgeHostOptions = {
    storageFolder: folder.storagePath,
    bindings: {
      OPERATOR_KEY_SHA256: createHash("sha256").update(key).digest("hex"),
      EDGE_URL: outside?.edgeUrl ?? url,
      ...(hasWorker && { WORKER_URL: `http://127.0.0.1:${workerOptions.port}` }),
      ...(outside && { WORKER_POOLS: JSON.stringify(outside.pools), WORKER_WAIT_SECONDS: `${outside.waitSeconds}` }),
      WORKER_TOKEN: token,
      SEALING_KEY: sealingKey,
      ...stripeBindings(),
      ...signIn,
    },
  };
  const local = hasWorker
    ? [startPart("worker", "worker.js", { REWARDLINE_WORKER: JSON.stringify(workerOptions) })]
    : [];
  const edge = startPart("edge", "edge-host.js", { REWARDLINE_EDGE: JSON.stringify(edgeOptions) });
  const parts = [...local, edge];
  const ready = Promise.all(parts.map(({ child }) => child.url));
  let isStopping = false;

  async function supervise(part: Part): Promise<never> {
    for (;;) {
      await part.child.url;
      await part.child.exited;
      await sleep(RESTART_DELAY_MS);
      if (isStopping) throw new Error("The platform was stopped.");
      console.error(`The ${part.name} stopped, and is started again.`);
      part.child = part.start();
    }
  }
  const failed = Promise.race(parts.map(supervise));
  for (const outcome of [ready, failed]) outcome.catch(() => {});

  return {
    url,
    ready,
    failed,
    async stop() {
      isStopping = true;
      relay.close();
      await Promise.all(parts.map(({ child }) => child.stop()));
    },
  };
}

function startPart(name: string, entry: string, variables: Record<string, string>): Part {
  const start = (): Child => new Child(name, entry, variables);
  return { name, start, child: start() };
}

async function freePort(): Promise<number> {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  await once(server.close(), "close");
  return port;
}
