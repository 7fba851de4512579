import fc from "fast-check";
import { expect, test } from "vitest";
import { Shares } from "../../gpu-workers/fairness/shares.ts";
import { bundlesOf } from "../../gpu-workers/files/bundles.ts";
import { groupsByValue } from "../../gpu-workers/files/regroup.ts";
import { sortedLines } from "../../gpu-workers/files/sorted-lines.ts";
import { Allowance } from "../../shared/batches/allowance.ts";
import { linesOfShard } from "../../shared/batches/placement.ts";
import { nextRound } from "../../shared/batches/retry.ts";
import { Summariser } from "../../shared/batches/summary.ts";
import { inBackground } from "../../shared/worker-protocol.ts";
import { collected } from "../support/collected.ts";

const SEEDED = { seed: 7, numRuns: 100 };
async function* each(items) {
  yield* items;
}
const scored = (score: number | null, fault = "endpoint") => ({
  score,
  error: score === null ? { code: "x", message: "", fault } : null,
});

test("lines sort through a file as they do in memory", async () => {
  const lines = fc.array(
    fc.string({ unit: "grapheme" }).map((text) => JSON.stringify(text)),
    { maxLength: 200 },
  );
  const property = fc.asyncProperty(lines, fc.integer({ min: 1, max: 300 }), async (given, run) => {
    expect(await collected(sortedLines(each(given), run))).toEqual(given.toSorted());
  });
  await fc.assert(property, SEEDED);
});

test("however rows are scattered, each gets its own completions' results, and its group's first row", async () => {
  const row = fc.record({ task: fc.nat(4), prompt: fc.constantFrom("a", "b"), count: fc.nat(3) });
  const property = fc.asyncProperty(fc.array(row, { maxLength: 40 }), fc.boolean(), async (drawn, has_advantage) => {
    fc.pre(drawn.some(({ count }) => count > 0));
    const own = (index: number) => Array.from({ length: drawn[index].count }, (_, nth) => 10 * index + nth);
    const rows = drawn.map(({ task, prompt, count }, index) => ({
      ...{ index, place: "", id: null, cells: { task } },
      ...(count > 0 ? { group: { prompt, completions: own(index).map(String) } } : { problem: "Bad.", completions: 1 }),
    }));
    const bundles = await collected(bundlesOf(groupsByValue(each(rows), "task"), { has_advantage }));
    const [placement, groups] = [[], []];
    for (const bundle of bundles) {
      placement.push(bundle.placement(groups.length));
      groups.push(...bundle.groups);
    }
    const results = groups.map(({ completions }) => ({ results: completions.map((text) => scored(Number(text))) }));
    expect(
      linesOfShard(placement, results, {}).map(({ group, results }) => [group, results.map(({ score }) => score)]),
    ).toEqual(
      drawn.map(({ task, count }, index) =>
        count > 0 ? [drawn.findIndex((other) => other.task === task && other.count > 0), own(index)] : [null, [null]],
      ),
    );
  });
  await fc.assert(property, SEEDED);
});

test("the summary has numpy's figures", () => {
  const summariser = new Summariser(7);
  summariser.add({ row: 0, results: [3, -1.5, 8.5, 0, 2, 2, 7].map((score) => scored(score)) });
  const { mean, std, quantiles, histogram } = summariser.finish();
  expect([mean, std]).toEqual([3, expect.closeTo(3.5939764421413045, 12)]);
  expect(Object.values(quantiles)).toEqual([-1.05, 1, 2, 5, 8.05].map((value) => expect.closeTo(value, 12)));
  expect(histogram.map(({ count }) => count)).toEqual([1, 1, 0, 2, 1, 0, 0, 0, 1, 1]);
});

test("a retry of a scorer that compares completions takes whole groups, and only after a fault that can pass", () => {
  const groups = ["ab", "cd", "ef"].map((texts) => ({ prompt: "", completions: [...texts] }));
  const earlier = [
    [scored(1), scored(null, "completion")],
    [scored(1), scored(null)],
    [scored(1), scored(2)],
  ].map((results) => ({ results }));
  const round = nextRound(groups, earlier, true);
  expect(round.groups).toEqual([groups[1]]);
  const again = { results: [scored(3), scored(4)] };
  expect(round.merged([again])).toEqual([earlier[0], again, earlier[2]]);
  expect(round.merged([{ results: [scored(null), scored(null)] }])).toEqual(earlier);
});

test("shards that run at once never spend more than the cap between them", async () => {
  const shards = fc.array(fc.tuple(fc.nat(50), fc.nat(50)), { maxLength: 20 });
  const property = fc.asyncProperty(fc.scheduler(), fc.nat(300), shards, async (scheduler, cap, asked) => {
    const allowance = new Allowance(cap);
    let spent = 0;
    const running = asked.map(async ([bound, cost]) => {
      const reserved = await allowance.reserve(bound);
      expect(reserved).toBe(Math.min(bound, cap - spent));
      await scheduler.schedule(Promise.resolve());
      spent += Math.min(cost, reserved);
      allowance.settle(reserved, Math.min(cost, reserved));
    });
    await scheduler.waitFor(Promise.all(running));
    expect(spent).toBeLessThanOrEqual(cap);
  });
  await fc.assert(property, SEEDED);
});

test("beside interactive work, a batch gets one turn in twenty-one", () => {
  const [shares, accounts] = [new Shares(), [inBackground("a"), "a"]];
  const turns = Array.from({ length: 210 }, () => {
    const [next] = shares.neediestFirst(accounts);
    shares.charge(next, 1);
    return next;
  });
  expect(turns.filter((account) => account === "a")).toHaveLength(200);
});
