import { RequestError } from "../../shared/errors.ts";
import { logEvent, requestIdOf } from "../../shared/log.ts";
import { WorkerUnavailable } from "./worker-fetch.ts";
import type { WorkerLink } from "./worker-link.ts";

export interface Errand {
  id: string;
  isRepeatable: boolean;
  /** How long it waits while no worker is ready. */
  waitSeconds: number;
  signal: AbortSignal | undefined;
}

/** So that a call which itself kills workers does not go on doing so. */
const MAX_LOSSES = 4;
const POLL_MS = 250;

/** Runs `attempt` on the first of `workers` that is ready, and on the next if that one is lost, full or refuses. */
export async function withFailover<Done>(
  workers: WorkerLink[],
  errand: Errand,
  attempt: (worker: WorkerLink) => Promise<Done>,
): Promise<Done> {
  let [willing, losses] = [workers, 0];
  let refusal: RequestError | undefined;
  for (;;) {
    const worker = refusal ? await firstReady(willing, errand) : await awaitReady(willing, errand);
    if (!worker) throw refusal;
    try {
      return await attempt(worker);
    } catch (error) {
      errand.signal?.throwIfAborted();
      if (!(error instanceof RequestError)) throw error;
      const fate = fateOf(error, errand);
      if (fate === "refused") {
        refusal = error;
        willing = willing.filter((other) => other !== worker);
      } else if (fate === "lost") {
        logEvent("warning", "call_lost", { request_id: requestIdOf(errand.id), worker: worker.url });
        if (!errand.isRepeatable || ++losses === MAX_LOSSES) throw error;
      } else if (fate !== "unsent") throw error;
    }
  }
}

/** Undefined for an error that any worker would give. */
function fateOf(error: RequestError, { isRepeatable }: Errand): WorkerUnavailable["fate"] | undefined {
  if (error instanceof WorkerUnavailable) return error.fate;
  // The worker's own word, as for another version or role. It never says this once it has called an endpoint.
  if (error.code === "worker_unavailable") return "refused";
  return error.code === "overloaded" && isRepeatable ? "refused" : undefined;
}

/** A call that cannot be repeated goes only to a worker that has just answered a probe. */
async function firstReady(workers: WorkerLink[], { isRepeatable, signal }: Errand): Promise<WorkerLink | undefined> {
  for (const worker of workers) {
    signal?.throwIfAborted();
    if (await worker.isReady(!isRepeatable)) return worker;
  }
  return undefined;
}

async function awaitReady(workers: WorkerLink[], errand: Errand): Promise<WorkerLink> {
  const endsAt = Date.now() + 1000 * errand.waitSeconds;
  do {
    const worker = await firstReady(workers, errand);
    if (worker) return worker;
    await new Promise((resolve) => setTimeout(resolve, POLL_MS));
  } while (Date.now() < endsAt);
  const message = `No worker was ready within ${errand.waitSeconds} s. Retry, and tell the operator if it goes on.`;
  throw new RequestError("worker_unavailable", message);
}
