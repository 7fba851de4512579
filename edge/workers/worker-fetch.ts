import { RequestError } from "../../shared/errors.ts";

const UNANSWERED = "The worker did not answer, and may be restarting. Retry shortly.";
const REFUSALS: Record<number, string> = {
  401: "The worker refused the edge's token. The operator must give both the same one.",
  421: "A worker for models is in a pool for verifiers. The operator must move it, or change its --role.",
};

/** A call has no answer. Only one that is `lost` may have been begun. */
export class WorkerUnavailable extends RequestError {
  readonly fate: "unsent" | "refused" | "lost";

  constructor(fate: WorkerUnavailable["fate"], message = UNANSWERED) {
    super("worker_unavailable", message);
    this.fate = fate;
  }
}

export async function workerFetch(url: string, token: string, init: RequestInit): Promise<Response> {
  const headers = { authorization: `Bearer ${token}` };
  const response = await fetch(url, { ...init, headers, redirect: "manual" }).catch(() => undefined);
  if (response?.ok) return response;
  await response?.body?.cancel();
  const refusal = response && REFUSALS[response.status];
  throw new WorkerUnavailable(refusal ? "refused" : "lost", refusal);
}
