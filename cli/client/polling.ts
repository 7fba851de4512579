import type { WaitOptions } from "./call-options.ts";
import { pause, type Transport } from "./transport.ts";

const FIRST_POLL_MS = 25;
const MAX_POLL_MS = 500;

/** Short at first, so that a small job is not kept waiting. */
export function pollDelayMs(polls: number): number {
  return Math.min(FIRST_POLL_MS * 1.5 ** polls, MAX_POLL_MS);
}

export async function pollUntil<Watched>(
  transport: Transport,
  path: string,
  isDone: (latest: Watched) => boolean,
  { onProgress, signal }: WaitOptions<Watched>,
): Promise<Watched> {
  // The first request is not patient, so that a wrong URL is reported soon.
  let latest = await transport.send<Watched>(path, undefined, signal);
  for (let polls = 0; ; polls++) {
    onProgress?.(latest);
    if (isDone(latest)) return latest;
    await pause(pollDelayMs(polls), signal);
    latest = await transport.poll<Watched>(path, signal);
  }
}
