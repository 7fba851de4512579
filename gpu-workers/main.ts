import type { Server } from "node:http";
import { serve } from "@hono/node-server";
import type { WorkerOptions } from "../shared/worker-options.ts";
import { workerApp } from "./app.ts";
import { Backlog } from "./backlog.ts";
import { Endpoints } from "./endpoints/endpoints.ts";
import { chooseDevice } from "./engine/device.ts";
import { Engine } from "./engine/engine.ts";
import { InferenceProcess } from "./engine/inference-process.ts";
import { Turns } from "./fairness/turns.ts";
import { FileProcesses } from "./files/file-processes.ts";
import { Hub } from "./hub/hub.ts";
import { BucketCheckpoints } from "./s3/checkpoints.ts";
import { ModelStore } from "./scoring/model-store.ts";
import { TokenCounter } from "./text/token-counter.ts";
import { Pool } from "./verifiers/pool/pool.ts";

/** Twice Node's four threads, so that they have work while a template is rendered. */
const TOKENIZING_WIDTH = 8;

const options: WorkerOptions = JSON.parse(process.env.REWARDLINE_WORKER ?? "");
const log = (message: string): void => console.error(`worker: ${message}`);

const device = await chooseDevice(options.device ?? "auto", log);
const startProcess = (): InferenceProcess => new InferenceProcess(new URL("./inference.js", import.meta.url));
// The first model's process starts while the edge does.
const startedEarly = [startProcess()];

const hub = new Hub();
const checkpoints = new BucketCheckpoints(options.allowsPrivateEndpoints);
const engine = new Engine({ ...options, log, startProcess: () => startedEarly.pop() ?? startProcess() });
const models = new ModelStore(hub, checkpoints, engine, device);
const pool = new Pool({ ...options, log });
const backlog = new Backlog(options.maxQueuedCompletions);
const tokenizing = new Turns(TOKENIZING_WIDTH);
const app = workerApp({
  token: options.token,
  hub,
  checkpoints,
  engine,
  models,
  pool,
  counter: new TokenCounter(hub, checkpoints, tokenizing),
  tokenizing,
  endpoints: new Endpoints(options.allowsPrivateEndpoints),
  files: new FileProcesses(options.allowsPrivateEndpoints),
  backlog,
  log,
});

const server = serve({ fetch: app.fetch, hostname: "127.0.0.1", port: options.port }, ({ port }) => {
  process.send?.(`http://127.0.0.1:${port}`);
}) as Server;
// The edge closes idle connections. Closing them here too could drop a call that is just being sent.
server.keepAliveTimeout = 0;

for (const event of ["SIGTERM", "SIGINT", "disconnect"]) {
  process.on(event, () => void engine.close().then(() => process.exit()));
}
