import assert from "node:assert";
import { startServer } from "./server.ts";
import { median, type Table } from "./table.ts";
import { type Dtype, type Method, startTransformers } from "./transformers.ts";
import { evenlySpaced, groupMaker, type TextGroup, type Timed, tokensOf, WORKLOADS } from "./workloads.ts";

export interface ThroughputOptions {
  python: string;
  checkpoint: string;
  threads: number;
  runs: number;
  groups: number;
}

const PROBE = evenlySpaced(128, 32, 128);

/** Completions a second for each way of scoring. The ways take turns, and each turn has prompts never seen before. */
export async function measureThroughput(options: ThroughputOptions): Promise<Table> {
  const { python, checkpoint, threads, runs } = options;
  const makeGroup = groupMaker(checkpoint);
  const server = await startServer(checkpoint, threads);
  const transformers = startTransformers(python, checkpoint, threads);
  async function fasterDtype(method: Method): Promise<Dtype> {
    const seconds = { bfloat16: Infinity, float32: Infinity };
    for (const dtype of ["bfloat16", "float32", "bfloat16", "float32"] as const) {
      seconds[dtype] = Math.min(seconds[dtype], (await transformers.score(method, dtype, [makeGroup(PROBE)])).seconds);
    }
    return seconds.bfloat16 < seconds.float32 ? "bfloat16" : "float32";
  }
  try {
    const [padded, reused] = [await fasterDtype("padded"), await fasterDtype("reused")];
    const ways = new Map<string, (groups: TextGroup[]) => Promise<Timed>>([
      [`transformers, padded, ${padded}`, (groups) => transformers.score("padded", padded, groups)],
      [`transformers, KV reused by hand, ${reused}`, (groups) => transformers.score("reused", reused, groups)],
      ["Rewardline, groups in one request", (groups) => server.score([groups])],
      ["Rewardline, a request a completion", (groups) => server.score(groups.flatMap(oneByOne))],
    ]);
    const table = [["Workload", "Scored by", "Completions/s", "Range", "Times padded", "Largest error"]];
    for (const [name, workload] of Object.entries(WORKLOADS)) {
      const rates = new Map([...ways.keys()].map((way) => [way, [] as number[]]));
      const errors = new Map<string, number>();
      // This also warms each way up.
      const checked = [makeGroup(workload)];
      const { scores: exact } = await transformers.score("padded", "float32", checked);
      for (const [way, score] of ways) {
        const { scores } = await score(checked);
        errors.set(way, Math.max(...scores.map((each, index) => Math.abs(each - (exact[index] ?? Number.NaN)))));
      }
      for (let run = 1; run <= runs; run++) {
        for (const [way, score] of ways) {
          const { seconds, scores, tokens } = await score(
            Array.from({ length: options.groups }, () => makeGroup(workload)),
          );
          assert.equal(tokens, options.groups * tokensOf(workload), "the texts do not have the workload's lengths");
          rates.get(way)?.push(scores.length / seconds);
        }
        console.error(`${name}, run ${run}: ${[...rates.values()].map((each) => each.at(-1)?.toFixed(2)).join("  ")}`);
      }
      const [baseline = []] = rates.values();
      for (const [way, each] of rates) {
        const range = `${Math.min(...each).toFixed(2)} to ${Math.max(...each).toFixed(2)}`;
        const ratio = (median(each) / median(baseline)).toFixed(2);
        table.push([name, way, median(each).toFixed(2), range, ratio, errors.get(way)?.toExponential(0) ?? ""]);
      }
    }
    return table;
  } finally {
    transformers.stop();
    await server.stop();
  }
}

function oneByOne({ prompt, completions }: TextGroup): TextGroup[][] {
  return completions.map((completion) => [{ prompt, completions: [completion] }]);
}
