import { RequestError } from "../../shared/errors.ts";
import type { Env } from "../env.ts";

/** A worker that has said nothing for this long is taken for dead. It says something every ten seconds. */
export const SILENCE_MS = 70_000;

export function workerUnavailable(): RequestError {
  return new RequestError("worker_unavailable", "The worker did not answer, and may be restarting. Retry shortly.");
}

export async function workerFetch(env: Env, path: string, init: RequestInit = {}): Promise<Response> {
  const headers = { authorization: `Bearer ${env.WORKER_TOKEN}` };
  const response = await fetch(new URL(path, env.WORKER_URL), { ...init, headers }).catch(() => undefined);
  if (response?.ok) return response;
  await response?.body?.cancel();
  throw workerUnavailable();
}
