import { setMaxListeners } from "node:events";
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { Turns } from "../../gpu-workers/fairness/turns.ts";

const WIDTH = 2;
const never = new AbortController().signal;
setMaxListeners(0, never);
beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

function simulated() {
  const turns = new Turns(WIDTH);
  const seen = { begun: [] as string[], running: 0, mostRunning: 0, heldMs: {} as Record<string, number> };
  const check = (account: string, ms: number, signal = never) =>
    turns.during(account, signal, async () => {
      seen.begun.push(account);
      seen.mostRunning = Math.max(seen.mostRunning, ++seen.running);
      await new Promise((resolve) => setTimeout(resolve, ms));
      seen.running--;
      seen.heldMs[account] = (seen.heldMs[account] ?? 0) + ms;
    });
  /** Each lane asks again when its check ends, as a call's do. */
  function flood(account: string, ms: number, lanes: number) {
    const lane = async () => {
      for (;;) await check(account, ms);
    };
    for (let count = 0; count < lanes; count++) void lane();
  }
  async function runFor(ms: number) {
    seen.heldMs = {};
    await vi.advanceTimersByTimeAsync(ms);
    return seen.heldMs;
  }
  return { seen, check, flood, runFor };
}

test("one account's turns begin in the order in which they were asked for", async () => {
  const turns = new Turns(WIDTH);
  const order: number[] = [];
  for (const index of [0, 1, 2, 3, 4]) void turns.during("x", never, async () => order.push(index));
  await vi.runAllTimersAsync();
  expect(order).toEqual([0, 1, 2, 3, 4]);
});

test.for([
  [20, 2000, 20],
  [400, 2000, 20],
  [400, WIDTH, 20],
  [3000, 100, 100],
])("checks of %i ms in %i lanes get as much time as one call's of %i ms", async ([ms, lanes, otherMs]) => {
  const { flood, runFor } = simulated();
  flood("many", ms, lanes);
  flood("one", otherMs, WIDTH);
  const { many, one } = await runFor(120_000);
  expect(Math.abs(many / one - 1)).toBeLessThan(0.1);
});

test("programs that sleep cannot hold every slot", async () => {
  const { seen, check, flood, runFor } = simulated();
  flood("sleeper", 600_000, 1000);
  await runFor(10_000);
  expect(seen.running).toBe(3 * WIDTH);
  for (let count = 0; count < 20; count++) void check("other", 10);
  expect(await runFor(1000)).toEqual({ other: 200 });
});

test("however many accounts sleep, the slots are bounded", async () => {
  const { seen, flood, runFor } = simulated();
  for (let account = 0; account < 20; account++) flood(`${account}`, 5000, 10);
  expect(Object.keys(await runFor(60_000))).toHaveLength(20);
  expect(seen.mostRunning).toBe(4 * WIDTH);
});

test("an account banks nothing for the time that another had alone", async () => {
  const { flood, runFor } = simulated();
  flood("early", 30_000, 100);
  await runFor(29_000);
  flood("late", 100, 100);
  await runFor(3000);
  expect((await runFor(45_000)).early).toBeGreaterThan(0);
});

test("a caller that leaves gets no turn, and takes none from others", async () => {
  const { seen, check, runFor } = simulated();
  const caller = new AbortController();
  for (let count = 0; count < WIDTH; count++) void check("x", 100);
  const left = check("gone", 100, caller.signal);
  void check("y", 100);
  caller.abort(new Error("left"));
  await expect(left).rejects.toThrow("left");
  await runFor(1000);
  expect(seen.begun).toEqual(["x", "x", "y"]);
});
