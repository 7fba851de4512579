import { createHash, randomBytes } from "node:crypto";
import { once } from "node:events";
import { type AddressInfo, createServer } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import type { WorkerOptions } from "../../shared/worker-options.ts";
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
}

export interface Platform {
  url: string;
  /** Resolves when requests can be served. */
  ready: Promise<unknown>;
  /** Rejects when a part has stopped and cannot be started again. */
  failed: Promise<never>;
  stop(): Promise<void>;
}

const RESTART_DELAY_MS = 200;

/** Starts the edge and a worker, and starts either again if it dies. */
export async function launch({ folder, key, host, port, worker, signIn }: LaunchOptions): Promise<Platform> {
  const token = randomBytes(24).toString("hex");
  // The port is chosen here so that the edge can start beside the worker, and so that it outlives a restart.
  const workerOptions: WorkerOptions = { ...worker, token, port: await freePort() };
  const relay = await startRelay(host, port, async () =>
    Number(new URL(await ready.then(() => children.edge.url)).port),
  );
  const reachableHost = host === "0.0.0.0" || host === "::" ? "127.0.0.1" : host.includes(":") ? `[${host}]` : host;
  const url = `http://${reachableHost}:${relay.port}`;
  const edgeOptions: EdgeHostOptions = {
    storageFolder: folder.storagePath,
    bindings: {
      OPERATOR_KEY_SHA256: createHash("sha256").update(key).digest("hex"),
      EDGE_URL: url,
      WORKER_URL: `http://127.0.0.1:${workerOptions.port}`,
      WORKER_TOKEN: token,
      SEALING_KEY: folder.sealingKey(),
      ...stripeBindings(),
      ...signIn,
    },
  };
  const starters = {
    worker: () => new Child("worker", "worker.js", { REWARDLINE_WORKER: JSON.stringify(workerOptions) }),
    edge: () => new Child("edge", "edge-host.js", { REWARDLINE_EDGE: JSON.stringify(edgeOptions) }),
  };

  const children = { worker: starters.worker(), edge: starters.edge() };
  const ready = Promise.all([children.worker.url, children.edge.url]);
  let isStopping = false;

  async function supervise(part: keyof typeof children): Promise<never> {
    for (;;) {
      await children[part].url;
      await children[part].exited;
      await sleep(RESTART_DELAY_MS);
      if (isStopping) throw new Error("The platform was stopped.");
      console.error(`The ${part} stopped, and is started again.`);
      children[part] = starters[part]();
    }
  }
  const failed = Promise.race([supervise("worker"), supervise("edge")]);
  for (const outcome of [ready, failed]) outcome.catch(() => {});

  return {
    url,
    ready,
    failed,
    async stop() {
      isStopping = true;
      relay.close();
      await Promise.all([children.worker.stop(), children.edge.stop()]);
    },
  };
}

async function freePort(): Promise<number> {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  await once(server.close(), "close");
  return port;
}
