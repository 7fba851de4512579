import fc from "fast-check";
import { expect, test } from "vitest";
import { Backlog } from "../../gpu-workers/backlog.ts";
import { MIB } from "../../shared/limits.ts";

const LIMIT = 100;

/** Gives the refusal, or the function that ends the call. */
function offer(backlog: Backlog, account: string, completions: number, characters = 1) {
  return new Promise<{ end?: () => Promise<void>; code?: string; message?: string }>((resolve) => {
    const work = () =>
      new Promise<void>((finish) => {
        const end = () => {
          finish();
          return held;
        };
        resolve({ end });
      });
    const held: Promise<void> = backlog.hold(account, { completions, characters }, work).catch(resolve);
  });
}

async function fill(backlog: Backlog, account: string, completions = 1, characters = 1) {
  let calls = 0;
  while ((await offer(backlog, account, completions, characters)).end) calls++;
  return calls;
}

test.for([
  [1, 1, LIMIT],
  [0, 16 * MIB, 16],
  [50 * LIMIT, 1, 1],
])("calls of %i completions and %i characters fill only their own account's room", async ([count, size, calls]) => {
  const backlog = new Backlog(LIMIT);
  expect(await fill(backlog, "first", count, size)).toBe(calls);
  expect(await fill(backlog, "second", count, size)).toBe(calls);
  expect(await offer(backlog, "third", 1)).toHaveProperty("end");
});

test("a refusal says the same whatever other accounts hold", async () => {
  const [alone, shared] = [new Backlog(LIMIT), new Backlog(LIMIT)];
  await offer(shared, "other", 37);
  for (const backlog of [alone, shared]) await fill(backlog, "own");
  const refusal = await offer(alone, "own", 1);
  expect(refusal).toMatchObject({ code: "overloaded", message: expect.stringContaining("100") });
  expect((await offer(shared, "own", 1)).message).toBe(refusal.message);
});

test("all accounts together are bounded, and what ends is given back", async () => {
  const calls = fc.array(fc.tuple(fc.nat(9), fc.integer({ min: 1, max: LIMIT })), { maxLength: 200, size: "max" });
  const property = fc.asyncProperty(calls, async (offers) => {
    const backlog = new Backlog(LIMIT);
    const ends = [];
    let total = 0;
    for (const [account, completions] of offers) {
      const { end } = await offer(backlog, `${account}`, completions);
      if (!end) continue;
      ends.push(end);
      total += completions;
    }
    expect(total).toBeLessThan(3 * LIMIT);
    await Promise.all(ends.map((end) => end()));
    expect([await fill(backlog, "0"), await fill(backlog, "1")]).toEqual([LIMIT, LIMIT]);
  });
  await fc.assert(property, { seed: 11, numRuns: 50 });
});
