import assert from "node:assert";
import { setTimeout as sleep } from "node:timers/promises";
import { startServer } from "./server.ts";
import { median, type Table } from "./table.ts";
import { groupMaker } from "./workloads.ts";

const LONG_TOKENS = 8192;
const SAMPLE_MS = 100;

/** The time from starting `serve` to its first score, and the peak memory while it scores one long input. */
export async function measureFootprint(checkpoint: string, threads: number, runs: number): Promise<Table> {
  const makeGroup = groupMaker(checkpoint);
  const starts: number[] = [];
  for (let run = 0; run < runs; run++) {
    const startedAt = performance.now();
    const server = await startServer(checkpoint, threads);
    try {
      await server.score([[makeGroup({ prompt: 32, completions: [32] })]]);
      starts.push((performance.now() - startedAt) / 1000);
    } finally {
      await server.stop();
    }
  }

  const server = await startServer(checkpoint, threads);
  try {
    const scoring = server.score([[makeGroup({ prompt: 512, completions: [LONG_TOKENS - 512] })]]);
    let peakBytes = 0;
    do peakBytes = Math.max(peakBytes, await server.residentBytes());
    while (!(await Promise.race([scoring, sleep(SAMPLE_MS)])));
    assert.equal((await scoring).tokens, LONG_TOKENS);
    return [
      ["Start to first score", "Slowest start", "Peak memory, 8,192 tokens"],
      [`${median(starts).toFixed(1)} s`, `${Math.max(...starts).toFixed(1)} s`, `${(peakBytes / 1e9).toFixed(2)} GB`],
    ];
  } finally {
    await server.stop();
  }
}
