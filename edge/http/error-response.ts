import { REQUEST_ERRORS, RequestError, withoutKeys } from "../../shared/errors.ts";
import type { ErrorResponse } from "../../shared/schemas/error.ts";
import { logFailure } from "../log-failure.ts";

/** The one place where errors become statuses. */
export function errorResponse(error: unknown, requestId: string): Response {
  logFailure("request_failed", requestId, error);
  if (!(error instanceof RequestError)) {
    const message = "The platform failed. Retry, and give the operator the request id if it happens again.";
    return errorResponse(new RequestError("internal", message), requestId);
  }
  const { code, message, param } = error;
  const { status } = REQUEST_ERRORS[code];
  const headers = new Headers();
  if (status === 429 || status === 503) headers.set("retry-after", `${error.retryAfterSeconds}`);
  if (status === 401) headers.set("www-authenticate", "Bearer");
  const body: ErrorResponse = {
    error: { code, message: withoutKeys(message), param: param && withoutKeys(param), request_id: requestId },
  };
  return Response.json(body, { status, headers });
}
