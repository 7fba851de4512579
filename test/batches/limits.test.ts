import { gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { MIB } from "../../shared/limits.ts";
import { newCustomer } from "../support/customers.ts";
import { asLines, sums, withJobs } from "../support/jobs.ts";
import { startPlatform } from "../support/platform.ts";
import { seenBy, watchedCommand } from "../support/watched.ts";

/** Of the paid plan. `queries` and `subrequests` are for one invocation, and `messageBytes` is for one message. */
const CLOUDFLARE = {
  queries: 1000,
  subrequests: 10_000,
  parameters: 100,
  valueBytes: 2e6,
  sqlBytes: 100_000,
  messages: 100,
  messageBytes: 128_000,
};

const platform = await startPlatform({ program: await watchedCommand() });
const api = withJobs(platform.url, (await newCustomer(platform)).key);
const GOOD = asLines(sums(1));

test("a batch of more shards than an invocation has queries stays within Cloudflare's limits", {
  timeout: 600_000,
}, async () => {
  // A recipe with a program in it has small shards. No program runs, since the formula never needs one.
  const scorer = {
    type: "recipe",
    components: { run: { type: "code", language: "javascript" } },
    formula: "0 > 1 ? run : 1",
  };
  const dataset = await api.dataset(
    Array.from({ length: 1100 }, (_, row) => ({ prompt: `${row}`, completions: Array(32).fill("a") })),
  );
  const { id, lines } = await api.completed({ dataset, scorer });
  expect([lines.length, (await api.chargesOf(id)).length]).toEqual([1100, 1100]);
  for (const path of [`/v1/batches/${id}`, `/v1/datasets/${dataset}`])
    await api.ok(path, undefined, { method: "DELETE" });

  const { peaks, blobs } = await seenBy(platform);
  for (const [name, limit] of Object.entries(CLOUDFLARE)) {
    expect(peaks[name], name).toBeGreaterThan(0);
    expect(peaks[name], name).toBeLessThanOrEqual(limit);
  }
  expect(blobs).toEqual([]);
  console.log(peaks);
});

test("an oversized row and a deeply nested one fail alone", async () => {
  const dataset = await api.upload(
    `${GOOD}{"prompt": "${"x".repeat(9 * MIB)}"}\n{"prompt": ${"[".repeat(1e6)}\n${GOOD}`,
  );
  expect(dataset).toMatchObject({ status: "ready", rows: 4, bad_rows: 2 });
  expect(dataset.problems).toEqual([
    expect.stringMatching(/^Line 2: .*8 MiB/),
    expect.stringMatching(/^Line 3: .*64 deep/),
  ]);
});

test("a compression bomb is refused", async () => {
  const member = gzipSync(Buffer.alloc(64 * MIB, " "));
  const dataset = await api.upload(Buffer.concat([gzipSync(GOOD), ...Array(160).fill(member)]), "name=bomb.jsonl.gz");
  expect(dataset).toMatchObject({ status: "failed", error: { code: "limit_exceeded" } });
});

test("a row of almost 8 MiB is scored", async () => {
  const dataset = await api.dataset([{ prompt: "Q", completion: `${"é".repeat(4 * MIB - 100)}z`, reference: "z" }]);
  const { lines } = await api.completed({ dataset, scorer: { type: "field", path: "absent" } });
  expect(lines[0].results[0].error.code).not.toBe("invalid_row");
});
