import { once } from "node:events";
import { Command, Option } from "commander";
import type { WorkerOptions, WorkerRole } from "../../shared/worker-options.ts";
import { ROLES } from "../../shared/worker-pools.ts";
import { Child } from "../platform/child.ts";
import { wholeNumber } from "./arguments.ts";
import { type WorkerFlags, withWorkerFlags, workerOf, workerToken } from "./worker-flags.ts";

interface Flags extends WorkerFlags {
  role: WorkerRole;
  port: number;
  host: string;
  drainSeconds: number;
}

export function workerCommand(signal: AbortSignal): Command {
  const role = new Option("--role <role>", "the calls that it takes").choices([...ROLES, "both"]);
  const port = new Option("--port <n>", "the port, or 0 for any free one").argParser(wholeNumber(0, 65_535));
  const command = new Command("worker")
    .description("start a worker for an edge elsewhere, which must have its REWARDLINE_WORKER_TOKEN")
    .addOption(role.default("both").env("REWARDLINE_WORKER_ROLE"))
    .addOption(port.default(8080).env("PORT"))
    .option("--host <host>", "the address to listen on", "127.0.0.1")
    .option("--drain-seconds <n>", "how long work may go on after SIGTERM", wholeNumber(0, 86_400), 25);
  return withWorkerFlags(command).action((flags: Flags) => runWorker(flags, signal));
}

async function runWorker({ role, port, host, drainSeconds, ...flags }: Flags, signal: AbortSignal): Promise<void> {
  const stopped = once(signal, "abort");
  const drainMs = 1000 * drainSeconds;
  const options: WorkerOptions = { ...workerOf(flags), port, token: workerToken(), service: { role, host, drainMs } };
  const worker = new Child("worker", "worker.js", { REWARDLINE_WORKER: JSON.stringify(options) });
  void stopped.then(() => worker.terminate(drainMs));
  try {
    console.log(`A Rewardline worker is serving on ${await worker.url}.`);
    await worker.exited;
    throw new Error("The worker stopped. Its log has the cause, unless it was killed, as for lack of memory.");
  } catch (error) {
    if (!signal.aborted) throw error;
  }
}
