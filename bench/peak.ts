import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { CACHE } from "./python.ts";
import { startServer } from "./server.ts";
import { median, type Table } from "./table.ts";
import { groupMaker, WORKLOADS, type Workload } from "./workloads.ts";

/** Twelve independent chains of the widest multiply-add keep a core's units full, and touch no memory. */
const MULTIPLY_ADD_LOOP = `
#include <omp.h>
#include <stdio.h>
typedef float vector __attribute__((vector_size(__BIGGEST_ALIGNMENT__)));
enum { CHAINS = 12, ROUNDS = 500000000 };
volatile vector unknown; // Global, or the compiler drops the sums.
int main(void) {
  double started = omp_get_wtime();
#pragma omp parallel
  {
    vector sums[CHAINS], factor = unknown;
    for (int chain = 0; chain < CHAINS; chain++) sums[chain] = unknown;
    for (int round = 0; round < ROUNDS; round++)
      for (int chain = 0; chain < CHAINS; chain++) sums[chain] = sums[chain] * factor + factor;
    for (int chain = 0; chain < CHAINS; chain++) unknown = sums[chain];
  }
  double operations = 2.0 * ROUNDS * CHAINS * (sizeof(vector) / sizeof(float)) * omp_get_max_threads();
  printf("%f", operations / (omp_get_wtime() - started));
}`;

/** The fp32 arithmetic that scoring gets through, over HTTP, beside the most that the cores can do. They take turns. */
export async function measurePeak(checkpoint: string, threads: number, runs: number): Promise<Table> {
  const loop = `${CACHE}/multiply-add`;
  execFileSync("gcc", ["-O3", "-march=native", "-fopenmp", "-xc", "-", "-o", loop], { input: MULTIPLY_ADD_LOOP });
  const makeGroup = groupMaker(checkpoint);
  const server = await startServer(checkpoint, threads);
  const table = [["Workload", "GFLOP a group", "GFLOP/s", "Peak", "Of peak"]];
  try {
    await server.score([[makeGroup(WORKLOADS.A)]]);
    for (const [name, workload] of Object.entries(WORKLOADS)) {
      const operations = operationsOf(checkpoint, workload);
      const [rates, peaks]: [number[], number[]] = [[], []];
      for (let run = 0; run < runs; run++) {
        peaks.push(Number(execFileSync(loop, { env: { OMP_NUM_THREADS: `${threads}` } })));
        rates.push(operations / (await server.score([[makeGroup(workload)]])).seconds);
      }
      const billions = [operations, median(rates), median(peaks)].map((each) => (each / 1e9).toFixed(0));
      table.push([name, ...billions, `${((100 * median(rates)) / median(peaks)).toFixed(0)}%`]);
    }
    return table;
  } finally {
    await server.stop();
  }
}

/** Only the products that a score needs: the prompt once, causal attention, and keys and values in the last layer. */
function operationsOf(checkpoint: string, { prompt, completions }: Workload): number {
  const config = JSON.parse(readFileSync(`${checkpoint}/config.json`, "utf8"));
  const queries = config.num_attention_heads * config.head_dim;
  const keysAndValues = 2 * config.num_key_value_heads * config.head_dim * config.hidden_size;
  const otherWeights = (2 * queries + 3 * config.intermediate_size) * config.hidden_size;
  const tokens = completions.reduce((sum, length) => sum + length, prompt);
  const pairs = completions.reduce((sum, length) => sum + length * (prompt + length / 2), prompt ** 2 / 2);
  const layer = tokens * (keysAndValues + otherWeights) + 2 * pairs * queries;
  return 2 * ((config.num_hidden_layers - 1) * layer + tokens * keysAndValues);
}
