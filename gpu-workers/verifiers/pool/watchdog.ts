// A thread beside the checks, which can end the process however stuck they are.
import { writeSync } from "node:fs";
import { workerData } from "node:worker_threads";
import { cpuMs, Deadline } from "./deadline.ts";
import { SIGNS, WATCHDOG_FD } from "./protocol.ts";

const POLL_MS = 20;
const HEARTBEAT_MS = 1000;

const deadline = new Deadline(workerData);

function end(sign?: string, isPreparing = false): void {
  if (sign) writeSync(WATCHDOG_FD, isPreparing ? sign.toUpperCase() : sign);
  process.kill(process.pid, "SIGKILL");
}

for (let lastBeatAt = 0; ; ) {
  deadline.sleep(POLL_MS, HEARTBEAT_MS);
  // Measured before the limits are read, so that a check which has just ended is not taken for a late one.
  const [usedMs, usedMib] = [cpuMs(), process.memoryUsage.rss() / 2 ** 20];
  const limits = deadline.limits();
  try {
    if (limits && usedMs > limits.cpuMs) end(SIGNS.time, limits.isPreparing);
    if (limits && usedMib > limits.residentMib) end(SIGNS.memory, limits.isPreparing);
    if (performance.now() - lastBeatAt < HEARTBEAT_MS) continue;
    lastBeatAt = performance.now();
    writeSync(WATCHDOG_FD, SIGNS.alive);
  } catch {
    // The worker has gone.
    end();
  }
}
