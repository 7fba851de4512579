import fc from "fast-check";
import { expect, test } from "vitest";
import { Scheduler } from "../../gpu-workers/engine/scheduler.ts";

const modelOf = (name: string, tokenMs: number, loadMs: number) => ({
  ...{ name, isCausal: true, residentBytes: 50_000, tokenBytes: 1, stretchBytes: 4 },
  ...{ tokenMs, loadMs },
});
const [QUICK, SLOW, THIRD] = [modelOf("quick", 0.25, 400), modelOf("slow", 1, 1000), modelOf("third", 0.5, 700)];
const LONGEST_RUN_MS = 256 * SLOW.tokenMs;
const [ROOM_FOR_ONE, ROOM_FOR_TWO, ROOM_FOR_ALL] = [90_000, 140_000, 10_000_000];

/** The scheduler on a clock of its own. Models load while others run, as in the engine. */
function simulated(memoryBytes: number) {
  const scheduler = new Scheduler({ memoryBytes, cacheBytes: 0 });
  const loading = new Map<typeof QUICK, number>();
  const onFinished = new Map<unknown, () => void>();
  const seen = { now: 0, loadMs: 0, runMs: {} as Record<string, number>, runs: [] as string[] };
  let lastToken = 0;

  function submit(account: string, model, lengths: number[], then = () => {}) {
    const job = { model, account, skipsCache: false, tasks: [], queuedTokens: 0 };
    job.tasks = lengths.map((length) => ({
      ...{ job, tokens: new Int32Array(length).fill(++lastToken), types: new Int32Array(length) },
      ...{ reads: [length - 1], promptKey: `${lastToken}`, logits: [], computedTokens: 0, crashes: 0 },
    }));
    let left = lengths.length;
    for (const task of job.tasks) onFinished.set(task, () => --left === 0 && then());
    scheduler.submit(job);
    return job;
  }
  /** Keeps so many requests open for ever. */
  function flood(account: string, model, lengths: number[], requests = 2) {
    for (let count = 0; count < requests; count++)
      submit(account, model, lengths, () => flood(account, model, lengths, 1));
  }
  function step() {
    const { load, run } = scheduler.next();
    for (const model of load) loading.set(model, seen.now + model.loadMs);
    if (run) {
      const ms = run.model.tokenMs * run.segments.reduce((sum, { tokens }) => sum + tokens.length, 0);
      for (const { task } of run.stretches) expect(task.job.account).toBe(run.account);
      seen.now += ms;
      seen.runMs[run.account] = (seen.runMs[run.account] ?? 0) + ms;
      seen.runs.push(run.account);
      scheduler.charge(run, ms);
      const output = run.segments.map(({ reads }) => reads.map(() => [0]));
      for (const task of scheduler.complete(run, output)) onFinished.get(task)();
    } else {
      expect(loading.size, "work is stuck").toBeGreaterThan(0);
      seen.now = Math.min(...loading.values());
    }
    for (const [model, readyAt] of loading) {
      if (readyAt > seen.now) continue;
      loading.delete(model);
      seen.loadMs += model.loadMs;
      scheduler.loaded(model, model.loadMs);
    }
  }
  /** The time that each account's runs took within the next `ms`. */
  function runFor(ms: number) {
    seen.runMs = {};
    for (const end = seen.now + ms; seen.now < end; ) step();
    return seen.runMs;
  }
  return { scheduler, seen, submit, flood, step, runFor };
}

const spread = (runMs: object) => Math.max(...Object.values(runMs)) - Math.min(...Object.values(runMs));
const demand = fc.record({
  model: fc.constantFrom(QUICK, SLOW, THIRD),
  lengths: fc.array(fc.constantFrom(20, 200, 3000), { minLength: 1, maxLength: 6 }),
  requests: fc.constantFrom(1, 2, 25),
});

test("accounts get equal time, whatever their models and the number and size of their requests", () => {
  const property = fc.property(fc.array(demand, { minLength: 2, maxLength: 4 }), (demands) => {
    const { flood, runFor } = simulated(ROOM_FOR_ALL);
    for (const [index, { model, lengths, requests }] of demands.entries()) flood(`${index}`, model, lengths, requests);
    runFor(5000);
    const runMs = runFor(15_000);
    expect(Object.keys(runMs)).toHaveLength(demands.length);
    expect(spread(runMs)).toBeLessThanOrEqual(2 * LONGEST_RUN_MS);
  });
  fc.assert(property, { seed: 3, numRuns: 30 });
});

test("an account that was idle has banked nothing", () => {
  const { submit, flood, runFor } = simulated(ROOM_FOR_ALL);
  flood("busy", SLOW, [1000]);
  submit("idle", SLOW, [10]);
  runFor(60_000);
  flood("idle", SLOW, [1000]);
  const { busy, idle } = runFor(3000);
  expect(Math.abs(busy - idle)).toBeLessThanOrEqual(2 * LONGEST_RUN_MS);
});

test("a newcomer waits for one run at most, behind a thousand shorter requests", () => {
  const { seen, submit, flood, step, runFor } = simulated(ROOM_FOR_ALL);
  flood("busy", SLOW, [50], 1000);
  runFor(2000);
  submit("new", SLOW, [200]);
  step();
  step();
  expect(seen.runs.slice(-2)).toContain("new");
});

test("beside another account, an account's runs still alternate between its oldest and its shortest", () => {
  const { submit, flood, step } = simulated(ROOM_FOR_ALL);
  flood("other", SLOW, [1000]);
  const [long, short] = [submit("x", SLOW, [2560]), submit("x", SLOW, [1024])].map(({ tasks }) => tasks[0]);
  while (short.logits.length === 0) step();
  expect(long.computedTokens).toBe(short.computedTokens);
});

test.for([
  [ROOM_FOR_ONE, [QUICK, SLOW]],
  [ROOM_FOR_ONE, [QUICK, QUICK, SLOW]],
  [ROOM_FOR_ONE, [QUICK, SLOW, THIRD]],
  [ROOM_FOR_TWO, [QUICK, SLOW, THIRD]],
] as const)(
  "models that do not fit together share the time, and little of it goes on loading (%#)",
  ([bytes, models]) => {
    const { seen, flood, runFor } = simulated(bytes);
    for (const [index, model] of models.entries()) flood(`${index}`, model, index === 0 ? [3000, 3000] : [100]);
    const runMs = runFor(600_000);
    const total = Object.values(runMs).reduce((sum, ms) => sum + ms);
    for (const index of models.keys()) expect(Math.abs(runMs[index] / (total / models.length) - 1)).toBeLessThan(0.1);
    expect(seen.loadMs).toBeLessThan(seen.now / 5);
  },
);

test("sequences that each fill the memory do not take another account's share", () => {
  const { flood, runFor } = simulated(ROOM_FOR_ONE);
  flood("long", QUICK, [20_500]);
  flood("short", QUICK, [200]);
  const { long, short } = runFor(200_000);
  expect(short / long).toBeCloseTo(1, 1);
});

test("no request starves in any memory, among accounts that never stop", () => {
  const named = fc.tuple(fc.constantFrom("x", "y", "z"), demand);
  const memory = fc.constantFrom(55_000, ROOM_FOR_ONE, 105_000);
  const property = fc.property(
    fc.array(named, { minLength: 1, maxLength: 4 }),
    named,
    memory,
    (floods, last, bytes) => {
      const { seen, submit, flood, step, runFor } = simulated(bytes);
      for (const [account, { model, lengths }] of floods) flood(account, model, lengths);
      runFor(3000);
      let isDone = false;
      submit(last[0], last[1].model, last[1].lengths, () => (isDone = true));
      while (!isDone && seen.now < 600_000) step();
      expect(isDone).toBe(true);
    },
  );
  fc.assert(property, { seed: 5, numRuns: 100 });
});

test("an account that leaves while it claims memory holds nobody up", () => {
  const { scheduler, submit, flood, runFor } = simulated(ROOM_FOR_ONE);
  flood("stays", SLOW, [15_000]);
  runFor(2000);
  const { tasks } = submit("leaves", QUICK, [10]);
  runFor(8000);
  scheduler.withdraw(tasks[0]);
  expect(Object.keys(runFor(30_000))).toEqual(["stays"]);
});
