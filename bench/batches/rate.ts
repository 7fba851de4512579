import assert from "node:assert";
import type { Group } from "../../cli/client/index.ts";
import { formatCount } from "../../shared/limits.ts";
import { serve } from "../server.ts";
import { median, type Table } from "../table.ts";
import { customerOf, runBatch, storedDataset } from "./run.ts";

const MODEL = "cross-encoder/ms-marco-MiniLM-L6-v2";
/** Enough groups for about half a minute on two cores. */
const GROUPS = { math: 8000, [MODEL]: 256 };
const GROUP_SIZE = 8;

/** No two completions are alike. Their answers are fractions and roots, in several forms, and half of them are wrong. */
function groupAt(index: number): Group {
  const [a, b] = [3 + (index % 97), 101 + index];
  const answers = [
    `\\frac{${2 * a}\\sqrt{2}}{${2 * b}}`,
    `\\frac{${a}}{${b}}`,
    `\\frac{\\sqrt{${2 * a * a}}}{${b}}`,
    `${a}/${b} + 1`,
  ];
  return {
    prompt: `A square has a side of ${a}/${b} metres. How long is its diagonal?`,
    reference: `\\frac{${a}\\sqrt{2}}{${b}}`,
    completions: Array.from({ length: GROUP_SIZE }, (_, nth) => {
      const steps = "The diagonal cuts the square into two right triangles, so Pythagoras applies. ".repeat(
        1 + (nth >> 1),
      );
      return `Attempt ${nth}. ${steps}So it is $\\boxed{${answers[nth % answers.length]}}$.`;
    }),
  };
}

/** The same groups through the client's `score`, and as a batch. The two take turns to go first. */
export async function measureBatchRate(runs: number): Promise<Table> {
  const server = await serve([]);
  const table = [["Scorer", "Completions", "Direct, a second", "As a batch", "Of direct", "Range"]];
  try {
    await server.client.prices.offerModel({ model: MODEL });
    const client = await customerOf(server);
    for (const [scorer, count] of Object.entries(GROUPS)) {
      const groups = Array.from({ length: count }, (_, index) => groupAt(index));
      const dataset = await storedDataset(client, Buffer.from(groups.map((group) => JSON.stringify(group)).join("\n")));
      const ways = [
        async () => (await client.score({ scorer, groups })).groups.map(({ results }) => results),
        async () => {
          const all: unknown[] = [];
          await runBatch(client, { dataset, scorer }, ({ results }) => all.push(results));
          return all;
        },
      ].map((score) => ({ score, rates: [] as number[] }));
      await client.score({ scorer, groups: groups.slice(0, count / 4) });
      let expected: unknown;
      for (let run = 0; run < runs; run++) {
        for (const { score, rates } of run % 2 ? ways.toReversed() : ways) {
          const startedAt = performance.now();
          const results = await score();
          rates.push((1000 * count * GROUP_SIZE) / (performance.now() - startedAt));
          expected ??= results;
          assert.deepEqual(results, expected);
        }
      }
      const [direct = [], batch = []] = ways.map(({ rates }) => rates);
      const ratios = batch.map((rate, run) => rate / (direct[run] ?? Number.NaN));
      const range = `${Math.min(...ratios).toFixed(2)} to ${Math.max(...ratios).toFixed(2)}`;
      const rates = [direct, batch].map((each) => median(each).toFixed(1));
      table.push([scorer, formatCount(count * GROUP_SIZE), ...rates, median(ratios).toFixed(2), range]);
    }
  } finally {
    await server.stop();
  }
  return table;
}
