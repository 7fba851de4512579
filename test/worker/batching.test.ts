import fc from "fast-check";
import { expect, test } from "vitest";
import { BATCH_TOKENS } from "../../gpu-workers/engine/model.ts";
import { Scheduler } from "../../gpu-workers/engine/scheduler.ts";

const model = { name: "a", isCausal: true, isBatched: true, residentBytes: 1, tokenBytes: 1, pairBytes: 0 };

/** Submits each sequence as a request of its own, and returns the runs that answer them. */
function runsFor(requests: { account: string; prompt: number[]; completion: number[] }[]) {
  const scheduler = new Scheduler({ memoryBytes: 2 ** 30, cacheBytes: 2 ** 30 });
  for (const { account, prompt, completion } of requests) {
    const tokens = Int32Array.from([...prompt, ...completion]);
    const job = { model, account, skipsCache: false, tasks: [], queuedTokens: 0 };
    const progress = { logits: [], computedTokens: 0, crashes: 0 };
    job.tasks.push({ job, tokens, types: tokens, reads: [tokens.length - 1], promptKey: `${prompt}`, ...progress });
    scheduler.submit(job);
  }
  scheduler.next();
  scheduler.loaded(model, 1);
  const runs = [];
  for (let { run } = scheduler.next(); run; { run } = scheduler.next()) {
    expect(
      scheduler.complete(
        run,
        run.segments.map(() => [new Float32Array(1)]),
      ),
    ).toHaveLength(run.segments.length);
    runs.push(run);
  }
  return runs;
}

const computed = ({ segments }) =>
  segments.reduce((sum, { tokens, lead }) => sum + tokens.length - (lead?.sharedTokens ?? 0), 0);

test("64 requests with 8 prompts are one run, which computes each prompt once", () => {
  const requests = Array.from({ length: 64 }, (_, index) => ({
    account: "x",
    prompt: Array(500).fill(index % 8),
    completion: Array(100).fill(100 + index),
  }));
  expect(runsFor(requests).map(computed)).toEqual([8 * 500 + 64 * 100]);
});

test("every request runs once, within the budget or alone, and shares only its own account's true prefix", () => {
  const piece = fc
    .tuple(fc.nat(2), fc.constantFrom(1, 40, 900, 9000))
    .map(([token, count]) => Array(count).fill(token));
  const request = fc.record({ account: fc.constantFrom("x", "y"), prompt: piece, completion: piece });
  const property = fc.property(fc.array(request, { maxLength: 40, size: "max" }), (requests) => {
    const runs = runsFor(requests);
    expect(runs.flatMap(({ segments }) => segments)).toHaveLength(requests.length);
    for (const run of runs) {
      if (run.segments.length > 1) expect(computed(run)).toBeLessThanOrEqual(BATCH_TOKENS);
      expect(new Set(run.stretches.map(({ task }) => task.job.account)).size).toBe(1);
      for (const { tokens, lead } of run.segments.filter(({ lead }) => lead)) {
        const leader = run.segments[lead.index];
        expect(leader.lead).toBeUndefined();
        expect(`${leader.tokens.subarray(0, lead.sharedTokens)}`).toBe(`${tokens.subarray(0, lead.sharedTokens)}`);
      }
    }
  });
  fc.assert(property, { seed: 3, numRuns: 30 });
});
