import type { ErrorResponse } from "../../shared/schemas/error.ts";

export const JSON_LINES = "application/x-ndjson";
/** How many lines are to come. */
export const ROWS_HEADER = "x-rewardline-rows";
const READ_BYTES = 2 ** 17;

export function linesHeaders(rows: number): Record<string, string> {
  return { "content-type": JSON_LINES, [ROWS_HEADER]: `${rows}` };
}

/**
 * workerd ends an answer of unknown length as if it were whole, even when its source fails. So JSON Lines that break
 * off get a last line that says so. `pipeTo` would leave nothing to write it to.
 */
export function endingInError(response: Response, request_id: string): Response {
  const reader = response.body?.getReader({ mode: "byob" });
  if (!reader) return response;
  const { readable, writable } = new IdentityTransformStream();
  const writer = writable.getWriter();
  const message = "The stream broke off before its end. Ask again, from the first row that is missing.";
  const last: ErrorResponse = { error: { code: "worker_unavailable", message, request_id } };
  const pass = async (): Promise<void> => {
    for (let buffer = new ArrayBuffer(READ_BYTES); ; ) {
      const { done, value } = await reader.read(new Uint8Array(buffer));
      if (done) return;
      await writer.write(value);
      buffer = value.buffer;
    }
  };
  pass()
    .catch(() => writer.write(new TextEncoder().encode(`\n${JSON.stringify(last)}\n`)))
    .then(() => writer.close())
    // It was the caller who left.
    .catch(() => reader.cancel().catch(() => {}));
  return new Response(readable, response);
}
