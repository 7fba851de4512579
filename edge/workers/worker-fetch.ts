import { RequestError } from "../../shared/errors.ts";

const UNANSWERED = "The worker did not answer, and may be restarting. Retry shortly.";
const REFUSED = "The worker refused the edge's token. The operator must give both the same one.";

/** A call has no answer. Only one that is `lost` may have been begun. */
export class WorkerUnavailable extends RequestError {
  readonly fate: "unsent" | "refused" | "lost";

  constructor(fate: WorkerUnavailable["fate"]) {
    super("worker_unavailable", fate === "refused" ? REFUSED : UNANSWERED);
    this.fate = fate;
  }
}

export async function workerFetch(url: string, token: string, init: RequestInit): Promise<Response> {
  const headers = { authorization: `Bearer ${token}` };
  const response = await fetch(url, { ...init, headers, redirect: "manual" }).catch(() => undefined);
  if (response?.ok) return response;
  await response?.body?.cancel();
  throw new WorkerUnavailable(response?.status === 401 ? "refused" : "lost");
}
