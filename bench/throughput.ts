import assert from "node:assert";
import { countCompletions } from "../shared/schemas/group.ts";
import { type Rival, startRival } from "./rival.ts";
import { startServer } from "./server.ts";
import { median, type Table } from "./table.ts";
import { METHODS, type Method, startTransformers, type Transformers } from "./transformers.ts";
import {
  evenlySpaced,
  groupMaker,
  type TextGroup,
  type Timed,
  tokensOf,
  WORKLOADS,
  type Workload,
} from "./workloads.ts";

export interface ThroughputOptions {
  python: string;
  checkpoint: string;
  threads: number;
  runs: number;
  groups: number;
}

/** Ways of scoring, by name. The first is what the others are compared with. */
export type Ways = Map<string, (groups: TextGroup[]) => Promise<Timed>>;

const PROBE = evenlySpaced(128, 32, 128);

/** `llamaPython` has llama.cpp's binding, and adds its rows. */
export async function measureThroughput(options: ThroughputOptions, llamaPython?: string): Promise<Table> {
  const { python, checkpoint, threads, runs, groups } = options;
  const makeGroup = groupMaker(checkpoint);
  const server = await startServer(checkpoint, threads);
  const transformers = startTransformers(python, checkpoint, threads);
  const llama = llamaPython
    ? startRival(llamaPython, "bench/llama-cpp/score.py", [checkpoint, `${threads}`])
    : undefined;
  try {
    const probe = (): TextGroup[] => [makeGroup(PROBE)];
    const ways = await transformersWays(transformers, ["padded", "reused"], probe);
    if (llama) await addLlamaWays(ways, llama, probe);
    ways.set("Rewardline, groups in one request", (sent) => server.score([sent]));
    ways.set("Rewardline, a request a completion", (sent) => server.score(sent.flatMap(oneByOne)));
    ways.set("Rewardline, int8, groups in one request", (sent) => server.score([sent], "int8"));
    return await measureWays(ways, makeGroup, groups, runs, transformers);
  } finally {
    llama?.stop();
    transformers.stop();
    await server.stop();
  }
}

/** A row for each workload and way. */
export async function measureWays(
  ways: Ways,
  makeGroup: (workload: Workload) => TextGroup,
  groups: number,
  runs: number,
  transformers: Transformers,
): Promise<Table> {
  const table = [["Workload", "Scored by", "Completions/s", "Range", "Times padded", "Largest error"]];
  for (const [name, lengths] of Object.entries(WORKLOADS)) {
    const make = (): TextGroup[] => Array.from({ length: groups }, () => makeGroup(lengths));
    const rows = await compareRates(ways, { make, tokens: groups * tokensOf(lengths) }, runs, transformers);
    table.push(...rows.map((row) => [name, ...row]));
  }
  return table;
}

/** Each method in the precision that is faster for it on a probe. */
export async function transformersWays(
  transformers: Transformers,
  methods: Method[],
  probe: () => TextGroup[],
): Promise<Ways> {
  const ways: Ways = new Map();
  for (const method of methods) {
    const dtype = await fastestOf(["bfloat16", "float32"] as const, (each) =>
      transformers.score(method, each, probe()),
    );
    ways.set(`transformers, ${METHODS[method]}, ${dtype}`, (groups) => transformers.score(method, dtype, groups));
  }
  return ways;
}

/** In its fastest floating-point type and in 8 bits, with whichever attention is faster. */
async function addLlamaWays(ways: Ways, llama: Rival, probe: () => TextGroup[]): Promise<void> {
  const flash = await fastestOf([true, false], (each) => llama.ask({ dtype: "Q8_0", flash: each, groups: probe() }));
  const float = await fastestOf(["F32", "F16", "BF16"], (dtype) => llama.ask({ dtype, flash, groups: probe() }));
  for (const dtype of [float, "Q8_0"]) {
    ways.set(`llama.cpp, KV reused by hand, ${dtype}`, (groups) => llama.ask({ dtype, flash, groups }));
  }
}

/** By the better of two tries each, since the first warms it up. */
async function fastestOf<Choice>(
  choices: readonly Choice[],
  time: (choice: Choice) => Promise<Timed>,
): Promise<Choice> {
  const tries: { choice: Choice; seconds: number }[] = [];
  for (const choice of [...choices, ...choices]) tries.push({ choice, seconds: (await time(choice)).seconds });
  return tries.reduce((best, each) => (each.seconds < best.seconds ? each : best)).choice;
}

/** A row for each way: its completions a second, and its error. They take turns, each on prompts never seen before. */
export async function compareRates(
  ways: Ways,
  workload: { make(): TextGroup[]; tokens: number },
  runs: number,
  transformers: Transformers,
): Promise<string[][]> {
  const rates = new Map([...ways.keys()].map((way) => [way, [] as number[]]));
  const errors = new Map<string, number>();
  // This also warms each way up.
  const checked = workload.make().slice(0, 1);
  const { scores: exact } = await transformers.score("padded", "float32", checked);
  for (const [way, score] of ways) {
    const { scores } = await score(checked);
    errors.set(way, Math.max(...scores.map((each, index) => Math.abs(each - (exact[index] ?? Number.NaN)))));
  }
  for (let run = 1; run <= runs; run++) {
    for (const [way, score] of ways) {
      const groups = workload.make();
      const { seconds, tokens } = await score(groups);
      assert.equal(tokens, workload.tokens, "the texts do not have the workload's lengths");
      rates.get(way)?.push(countCompletions(groups) / seconds);
    }
    console.error(`Run ${run}: ${[...rates.values()].map((each) => each.at(-1)?.toFixed(2)).join("  ")}`);
  }
  const [baseline = []] = rates.values();
  return [...rates].map(([way, each]) => [
    way,
    median(each).toFixed(2),
    `${Math.min(...each).toFixed(2)} to ${Math.max(...each).toFixed(2)}`,
    (median(each) / median(baseline)).toFixed(2),
    errors.get(way)?.toExponential(0) ?? "",
  ]);
}

function oneByOne({ prompt, completions }: TextGroup): TextGroup[][] {
  return completions.map((completion) => [{ prompt, completions: [completion] }]);
}
