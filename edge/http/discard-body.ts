import type { Timeouts } from "../../shared/timeouts.ts";

const PATIENCE_MS = 2000;

/**
 * Reads what is left of a refused request's body, and keeps none of it. Closing a connection that has unread bytes
 * resets it, and the caller would see that in place of the refusal.
 */
export async function discardBody({ body }: Request, timeouts: Timeouts): Promise<void> {
  if (!body || body.locked) return;
  const reader = body.getReader();
  const cancelTimeout = timeouts.after(PATIENCE_MS, () => void reader.cancel().catch(() => {}));
  try {
    while (!(await reader.read()).done);
  } catch {
    // The caller has left, or was too slow.
  } finally {
    cancelTimeout();
  }
}
