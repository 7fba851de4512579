import { RequestError } from "../shared/errors.ts";
import { logEvent, traceOf } from "../shared/log.ts";
import { StorageFailure } from "./db/write.ts";

/** Logs what the operator must look into, under the id of its request or job. A refusal is not that. */
export function logFailure(event: "request_failed" | "job_failed", request_id: string, error: unknown): void {
  if (error instanceof StorageFailure) {
    logEvent("error", event, { request_id, storing: error.what, ...traceOf(error.cause) });
  } else if (!(error instanceof RequestError)) logEvent("error", event, { request_id, ...traceOf(error) });
}
