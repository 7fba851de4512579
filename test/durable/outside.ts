import { vi } from "vitest";
import { startFakeEndpoints } from "../support/fake-endpoint.ts";
import { startFakeStore } from "../support/fake-store.ts";
import { asLines, sums } from "../support/jobs.ts";

// A secret is sealed to its URL, so these ports are part of every kept folder.
const ENDPOINT_PORT = 28_417;
const STORE_PORT = 28_418;

export const SECRETS = { grader: "made-up-signing-secret", writer: "made-up-api-key" };
export const ROWS = sums(96, 4);

export type Outside = Awaited<ReturnType<typeof startOutside>>;

/** The endpoints and the bucket that a stored folder names. After `stall`, they leave later work unanswered. */
export async function startOutside() {
  let [resumed, resume] = [Promise.resolve(), () => {}];
  let isStalling = false;
  // Another run of these tests may have the ports.
  const onceFree = <Started>(start: () => Promise<Started>) => vi.waitFor(start, { timeout: 600_000, interval: 1000 });
  const fakes = await onceFree(() => startFakeEndpoints(ENDPOINT_PORT));
  const store = await onceFree(() => startFakeStore({ "rows.jsonl": asLines(ROWS) }, () => isStalling, STORE_PORT));
  const grader = fakes.serve(async ({ json: { completion } }) => {
    const attempt = Number(/\d+/.exec(completion)[0]);
    if (attempt >= 48 && attempt < 52) await resumed;
    return { score: attempt % 7, passed: attempt % 50 === 9 };
  });
  const writer = fakes.serve(async ({ json: { seed } }) => {
    if (seed >= 8) await resumed;
    return `Try ${seed}`;
  });
  return {
    ...{ store, grader, writer },
    stall() {
      isStalling = true;
      resumed = new Promise((resolve) => (resume = resolve));
    },
    resume() {
      isStalling = false;
      resume();
    },
  };
}
