import { RequestError } from "../../shared/errors.ts";
import type { Answers } from "../../shared/worker-protocol.ts";
import type { WorkerLink } from "./worker-link.ts";

/** How long what a worker showed is believed, since it may be replaced without being seen to go down. */
const MEMORY_MS = 60_000;

export function unlikeWorkers(): RequestError {
  const message = "The workers of this pool differ. The operator must give them one device and one Python.";
  return new RequestError("fingerprint_mismatch", message);
}

/**
 * Refuses an answer whose device or Python is not that of the pool's other workers. A trainer that sends one sample a
 * request sees no fingerprint, and would compare the scores of two workers.
 */
export function refuseUnlike(answer: Answers[keyof Answers], from: WorkerLink, pool: WorkerLink[]): void {
  if (!("scorer" in answer && "counts" in answer)) return;
  const { scorer } = answer;
  const [trait, value] =
    "digest" in scorer ? ["device", scorer.device ?? "cpu"] : ["python", "environment" in scorer && scorer.environment];
  if (!value) return;
  const now = Date.now();
  from.traits.set(trait, { value, shownAt: now });
  const shown = pool.flatMap(({ traits }) => traits.get(trait) ?? []);
  if (shown.some((other) => other.value !== value && now - other.shownAt < MEMORY_MS)) throw unlikeWorkers();
}
