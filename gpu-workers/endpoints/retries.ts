export const MAX_RETRY_AFTER_MS = 60_000;
const FIRST_DELAY_MS = 500;
const MAX_DELAY_MS = 8000;

export function isWorthRetrying(status: number): boolean {
  return status === 408 || status === 409 || status === 429 || status >= 500;
}

/** Such a status is about one input, such as a text past the judge's context, and shows that the endpoint is up. */
export function isAboutInput(status: number): boolean {
  return status === 400 || status === 413 || status === 422;
}

/** Retry-After is seconds or a date. 0 when it is neither. */
export function retryAfterMs(header: string | string[] | undefined, nowMs: number): number {
  const text = `${header ?? ""}`.trim();
  const waitMs = /^\d+(\.\d+)?$/.test(text) ? 1000 * Number(text) : text.endsWith("GMT") && Date.parse(text) - nowMs;
  return Math.max(0, waitMs || 0);
}

/** `chance`, from 0 to 1, spreads out calls that failed together. */
export function backoffMs(retriesSoFar: number, chance: number): number {
  return Math.min(FIRST_DELAY_MS * 2 ** retriesSoFar, MAX_DELAY_MS) * (0.5 + chance / 2);
}
