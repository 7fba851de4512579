import type { Server } from "node:http";
import { serve } from "@hono/node-server";
import { messageOf } from "../shared/errors.ts";
import { logEvent } from "../shared/log.ts";
import type { WorkerOptions } from "../shared/worker-options.ts";
import { workerApp } from "./app.ts";
import { Backlog } from "./backlog.ts";
import { Drain } from "./drain.ts";
import { Endpoints } from "./endpoints/endpoints.ts";
import { chooseDevice } from "./engine/device.ts";
import { Engine } from "./engine/engine.ts";
import { InferenceProcess } from "./engine/inference-process.ts";
import { Turns } from "./fairness/turns.ts";
import { FileProcesses } from "./files/file-processes.ts";
import { Hub } from "./hub/hub.ts";
import { Metrics } from "./metrics.ts";
import { BucketCheckpoints } from "./s3/checkpoints.ts";
import { ModelStore } from "./scoring/model-store.ts";
import { TokenCounter } from "./text/token-counter.ts";
import { Pool } from "./verifiers/pool/pool.ts";

/** Twice Node's four threads, so that they have work while a template is rendered. */
const TOKENIZING_WIDTH = 8;

const options: WorkerOptions = JSON.parse(process.env.REWARDLINE_WORKER ?? "");
const { role = "both", host = "127.0.0.1", drainMs = 0 } = options.service ?? {};
const log = (message: string): void => logEvent("warning", "notice", { message });

function refuseToStart(message: string): never {
  logEvent("error", "not_started", { message });
  process.exit(1);
}

const device = await chooseDevice(role === "verifiers" ? "cpu" : (options.device ?? "auto"), log).catch(
  (error: unknown) => refuseToStart(messageOf(error)),
);
const startProcess = (): InferenceProcess => new InferenceProcess(new URL("./inference.js", import.meta.url));
// The first model's process starts while the edge does.
const startedEarly = role === "verifiers" ? [] : [startProcess()];

const metrics = new Metrics();
if (options.service) metrics.watchProcess();
const drain = new Drain();
const hub = new Hub();
const checkpoints = new BucketCheckpoints(options.allowsPrivateEndpoints);
const engine = new Engine({
  ...options,
  log,
  onQueueTime: (seconds) => metrics.queued(seconds),
  startProcess: () => startedEarly.pop() ?? startProcess(),
});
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
  role,
  metrics,
  drain,
  logsEachCall: options.service !== undefined,
});

const server = serve({ fetch: app.fetch, hostname: host, port: options.port }, ({ port }) => {
  if (options.service) logEvent("info", "started", { role, port });
  process.send?.(`http://${host.includes(":") ? `[${host}]` : host}:${port}`);
}) as Server;
server.on("error", ({ message }) => refuseToStart(`Cannot listen (${message}). Choose another --port or --host.`));
// The edge closes idle connections. Closing them here too could drop a call that is just being sent.
server.keepAliveTimeout = 0;

const stop = (): Promise<never> => engine.close().then(() => process.exit());
process.on("SIGINT", stop).on("disconnect", stop);
process.on("SIGTERM", async () => {
  if (drain.hasBegun) return;
  const unfinished = await drain.run(drainMs);
  if (options.service) logEvent("info", "stopped", { unfinished });
  await stop();
});
