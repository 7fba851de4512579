import { spawn } from "node:child_process";
import { existsSync, mkdirSync, readdirSync, rmSync, statSync, symlinkSync } from "node:fs";
import { dirname } from "node:path";
import fc from "fast-check";
import { expect, onTestFinished, test, vi } from "vitest";
import type { Hub } from "../../gpu-workers/hub/hub.ts";
import { expectWeights, MODEL, NESTED, publishedModel, WEIGHT_BYTES, WEIGHTS, write } from "./published-model.ts";

const SIZE = WEIGHT_BYTES.length;
const NO_RETRIES = { backoff_ms: [], stall_ms: 60_000 };

function untilProgress(hub: Hub, received_bytes: number, total_bytes = SIZE) {
  const expected = [{ model: MODEL, received_bytes, total_bytes }];
  return vi.waitFor(() => expect(hub.progress()).toEqual(expected), { timeout: 60_000, interval: 5 });
}

test("resumes to the same bytes wherever earlier runs and transfers were cut", async () => {
  const { hub, fake, blob, partial, ranges } = await publishedModel();
  const snapshot = await hub.open(MODEL, "main");
  const point = fc.integer({ min: 0, max: SIZE - 1 });
  const property = fc.asyncProperty(
    point,
    fc.array(point, { maxLength: 3 }),
    fc.boolean(),
    async (kept, cuts, deaf) => {
      rmSync(blob, { force: true });
      write(partial, WEIGHT_BYTES.subarray(0, kept));
      fake.requests.length = 0;
      Object.assign(fake.faults, { cuts: [...cuts], ignore_range: deaf });
      await snapshot.fetch([WEIGHTS]);
      expectWeights(snapshot);
      expect(existsSync(partial)).toBe(false);
      expect(ranges()[0]).toBe(kept ? `bytes=${kept}-` : undefined);
      // One more would mean that a wrong resume was hidden by the fresh start after a failed checksum.
      expect(ranges().length).toBeLessThanOrEqual(cuts.length + 1);
    },
  );
  await fc.assert(property, { seed: 1, numRuns: 60 });
});

test("resumes a cut transfer from the bytes that arrived", async () => {
  const { hub, fake, ranges } = await publishedModel();
  const snapshot = await hub.open(MODEL, "main");
  fake.faults.cuts = [1000];
  const hold = fake.hold(1000);
  const fetching = snapshot.fetch([WEIGHTS]);
  await untilProgress(hub, 1000);
  hold.release();
  await fetching;
  expectWeights(snapshot);
  expect(ranges()).toEqual([undefined, "bytes=1000-"]);
});

test.each([
  ["complete", WEIGHT_BYTES, []],
  ["over-long", Buffer.alloc(SIZE + 1), [undefined]],
  ["corrupt", Buffer.alloc(10), ["bytes=10-", undefined]],
  ["complete but corrupt", Buffer.alloc(SIZE), [undefined]],
])("recovers from a partial file that is %s", async (_, left, expected) => {
  const { hub, partial, ranges } = await publishedModel();
  write(partial, left);
  const snapshot = await hub.open(MODEL, "main");
  await snapshot.fetch([WEIGHTS]);
  expectWeights(snapshot);
  expect(ranges()).toEqual(expected);
});

test.each([
  ["an LFS file is damaged", WEIGHTS, { corrupt: WEIGHTS }],
  ["a git file is damaged", "config.json", { corrupt: "config.json" }],
  ["a file is longer than listed", WEIGHTS, { listed: { size: 10 } }],
  ["a file is shorter than listed", WEIGHTS, { listed: { size: SIZE + 1 } }],
])("keeps nothing when %s", async (_, path, faults) => {
  const { hub, fake, blob } = await publishedModel();
  Object.assign(fake.faults, faults);
  const snapshot = await hub.open(MODEL, "main");
  await expect(snapshot.fetch([path])).rejects.toMatchObject({ code: "download_failed" });
  expect([...readdirSync(snapshot.folder), ...readdirSync(dirname(blob))]).toEqual([]);
  expect(hub.progress()).toEqual([]);
});

test("gives up on transfers that get nowhere", async () => {
  const { hub, fake, ranges } = await publishedModel();
  fake.faults.cuts = Array(10).fill(0);
  await expect((await hub.open(MODEL, "main")).fetch([WEIGHTS])).rejects.toMatchObject({ code: "download_failed" });
  expect(ranges()).toHaveLength(4);
});

test("gives up on a stalled transfer", async () => {
  const { fake, connect } = await publishedModel();
  const snapshot = await connect({}, { backoff_ms: [], stall_ms: 1000 }).open(MODEL, "main");
  fake.hold(1000);
  await expect(snapshot.fetch([WEIGHTS])).rejects.toMatchObject({
    code: "download_failed",
    message: expect.stringContaining("Timeout"),
  });
});

test.skipIf(!existsSync("/dev/full"))("reports a full disk, leaves nothing in place, and recovers", async () => {
  const { hub, partial } = await publishedModel();
  const snapshot = await hub.open(MODEL, "main");
  mkdirSync(dirname(partial));
  symlinkSync("/dev/full", partial);
  await expect(snapshot.fetch([WEIGHTS])).rejects.toMatchObject({
    code: "storage_failed",
    message: expect.stringContaining("ENOSPC"),
  });
  expect([...readdirSync(snapshot.folder), ...readdirSync(dirname(partial))]).toEqual([]);
  await snapshot.fetch([WEIGHTS]);
  expectWeights(snapshot);
});

test("reports a cache that cannot be created", async () => {
  const { hub, home } = await publishedModel();
  write(home, "a file where the folder should be");
  await expect(hub.open(MODEL, "main")).rejects.toMatchObject({ code: "storage_failed" });
});

test("keeps the partial file of a failed transfer, and counts it as received on resuming", async () => {
  const { connect, fake, partial } = await publishedModel();
  const hub = connect({}, NO_RETRIES);
  const snapshot = await hub.open(MODEL, "main");
  fake.faults.cuts = [1000];
  const beforeCut = fake.hold(1000, WEIGHTS);
  const first = snapshot.fetch([WEIGHTS]);
  await untilProgress(hub, 1000);
  beforeCut.release();
  await expect(first).rejects.toMatchObject({ code: "download_failed" });
  expect(statSync(partial).size).toBe(1000);
  expect(readdirSync(snapshot.folder)).toEqual([]);

  const hold = fake.hold(1000, WEIGHTS);
  const second = snapshot.fetch(["config.json", WEIGHTS]);
  await untilProgress(hub, 6 + 2000, 6 + SIZE);
  hold.release();
  await second;
  expectWeights(snapshot);
  expect(hub.progress()).toEqual([]);
});

test.each([
  ["finishes", [], "fulfilled", [undefined]],
  ["fails", [1000], "rejected", [undefined, "bytes=1000-"]],
])("callers that wait fetch no byte twice when the first one %s", async (_, cuts, firstStatus, expected) => {
  const { connect, fake, ranges } = await publishedModel();
  const hub = connect({}, NO_RETRIES);
  const snapshot = await hub.open(MODEL, "main");
  fake.faults.cuts = cuts;
  const hold = fake.hold(1000, WEIGHTS);
  const calls = [snapshot.fetch([WEIGHTS])];
  await untilProgress(hub, 1000);
  // The small files show in the progress that both later callers have begun.
  calls.push(snapshot.fetch(["config.json", WEIGHTS]), snapshot.fetch([NESTED, WEIGHTS]));
  await untilProgress(hub, 11 + 1000, 11 + SIZE);
  hold.release();
  const outcomes = await Promise.allSettled(calls);
  expect(outcomes.map(({ status }) => status)).toEqual([firstStatus, "fulfilled", "fulfilled"]);
  expectWeights(snapshot);
  expect(ranges()).toEqual(expected);
});

test("waits for another process, and takes over when that is killed", async () => {
  const { hub, fake, env, partial, ranges } = await publishedModel();
  const hold = fake.hold(1000);
  const script = `
    const { Hub } = await import(${JSON.stringify(new URL("../../gpu-workers/hub/hub.ts", import.meta.url))});
    await (await new Hub(${JSON.stringify(env)}).open("${MODEL}", "main")).fetch(["${WEIGHTS}"]);`;
  const other = spawn(process.execPath, ["--import=tsx", "--input-type=module", "-e", script], { stdio: "inherit" });
  onTestFinished(() => void other.kill("SIGKILL"));
  await vi.waitFor(() => expect(statSync(partial).size).toBe(1000), 60_000);

  const snapshot = await hub.open(MODEL, "main");
  const fetching = snapshot.fetch([WEIGHTS]);
  await untilProgress(hub, 1000);
  expect(ranges()).toEqual([undefined]);
  other.kill("SIGKILL");
  await untilProgress(hub, 2000);
  hold.release();
  await fetching;
  expectWeights(snapshot);
  expect(ranges()).toEqual([undefined, "bytes=1000-"]);
});
