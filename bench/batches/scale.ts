import assert from "node:assert";
import { createWriteStream, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import { formatCount } from "../../shared/limits.ts";
import { residentBytesUnder, serve } from "../server.ts";
import type { Table } from "../table.ts";
import { customerOf, runBatch, storedDataset } from "./run.ts";

const ROWS = [100_000, 1_000_000];
const GROUP_SIZE = 4;
const SAMPLE_MS = 500;

/** Where a row's group is, for each way of grouping. With `group_by`, a group's rows are a quarter of the file apart. */
const GROUPINGS = {
  adjacent: { group_by: null, taskOf: (row: number) => Math.floor(row / GROUP_SIZE) },
  "`group_by`": { group_by: "task", taskOf: (row: number, rows: number) => row % (rows / GROUP_SIZE) },
};

/** From the upload to the last result, on a new platform. `text` is the quickest scorer, so it hides the least. */
async function measure(
  rows: number,
  { group_by, taskOf }: (typeof GROUPINGS)["`group_by`" | "adjacent"],
): Promise<number[]> {
  const folder = mkdtempSync(join(tmpdir(), "rewardline-bench-"));
  const path = join(folder, "rows.jsonl");
  await pipeline(function* () {
    for (let row = 0; row < rows; row++) {
      const task = taskOf(row, rows);
      const completion = `It is ${task + Number(row % 3 === 0)}.`;
      yield `${JSON.stringify({ id: row, task, prompt: `Which number is ${task}?`, completion, reference: `It is ${task}.` })}\n`;
    }
  }, createWriteStream(path));
  const server = await serve([]);
  let [peakBytes, next] = [0, 0];
  const sampler = setInterval(async () => {
    const bytes = await residentBytesUnder(server.pid);
    peakBytes = Math.max(peakBytes, bytes);
  }, SAMPLE_MS);
  try {
    const client = await customerOf(server);
    const startedAt = performance.now();
    const request = {
      dataset: await storedDataset(client, path),
      scorer: "text",
      advantage: "grpo",
      group_by,
    } as const;
    await runBatch(client, request, ({ row, results }) => {
      assert.deepEqual([row, results[0]?.score], [next, Number(next++ % 3 > 0)]);
    });
    assert.equal(next, rows);
    return [(1000 * (performance.now() - startedAt)) / rows, peakBytes / 1e6];
  } finally {
    clearInterval(sampler);
    await server.stop();
    rmSync(folder, { recursive: true });
  }
}

export async function measureBatchScale(): Promise<Table> {
  const table = [["Groups", "Rows", "µs a row", "Growth", "Peak memory, MB", "Growth"]];
  for (const [name, grouping] of Object.entries(GROUPINGS)) {
    let first: number[] | undefined;
    for (const rows of ROWS) {
      const figures = await measure(rows, grouping);
      first ??= figures;
      const cells = figures.flatMap((value, index) => [
        value.toFixed(0),
        (value / (first?.[index] ?? Number.NaN)).toFixed(2),
      ]);
      table.push([name, formatCount(rows), ...cells]);
    }
  }
  return table;
}
