// Checks parity and throughput on a GPU beside transformers, as docs/gpu.md describes. It fails if a score is off.
import assert from "node:assert";
import { availableParallelism } from "node:os";
import { Command, Option } from "commander";
import { wholeNumber } from "../cli/commands/arguments.ts";
import { installedPython, run } from "./python.ts";
import { startServer } from "./server.ts";
import { markdown } from "./table.ts";
import { measureWays, transformersWays } from "./throughput.ts";
import { checkpointOf, startTransformers } from "./transformers.ts";
import { groupMaker } from "./workloads.ts";

const FP32_TOLERANCE = 1e-4;

const { shape, runs, groups, rehearse, ...options } = new Command("npm run bench:gpu --")
  .addOption(new Option("--shape <shape>", "the model's shape").choices(["135m", "0.6b"]).default("0.6b"))
  .option("--runs <n>", "timed runs", wholeNumber(1), 5)
  .option("--groups <n>", "groups of 8 in a run", wholeNumber(1), 64)
  .option("--rehearse", "run CUDA's graphs on the CPU, where the rates mean nothing")
  .option("--python <path>", "a Python that has bench/requirements.txt (default: one is set up in .cache/)")
  .parse()
  .opts<{ shape: string; runs: number; groups: number; rehearse?: true; python?: string }>();
const device = rehearse ? "cpu" : "cuda";
const threads = availableParallelism();
Object.assign(process.env, rehearse ? { REWARDLINE_REHEARSE_CUDA: "1" } : { REWARDLINE_TEST_CUDA: "1" });

const python = options.python ?? installedPython("python", "bench/requirements.txt");
const checkpoint = checkpointOf(shape, python);
const server = await startServer(checkpoint, threads, device);
const transformers = startTransformers(python, checkpoint, threads, device);
try {
  const makeGroup = groupMaker(checkpoint);
  const probe = makeGroup({ prompt: 64, completions: [8, 16, 24, 32, 40, 48, 56, 64] });
  const { scores: exact } = await transformers.score("padded", "float32", [probe]);
  const errorOf = ({ scores }: { scores: number[] }): number =>
    Math.max(...exact.map((score, index) => Math.abs(score - (scores[index] ?? Number.NaN))));
  const fp32 = errorOf(await server.score([[probe]], "fp32"));
  const fp16 = errorOf(await server.score([[probe]], "fp16"));
  const bf16 = errorOf(await transformers.score("padded", "bfloat16", [probe]));
  const errors = [fp32, fp16, bf16].map((error) => error.toExponential(0));
  console.log(markdown([["Largest error in fp32", "In fp16", "transformers in bf16"], errors]));
  assert(fp32 < FP32_TOLERANCE, `In fp32 a score is more than ${FP32_TOLERANCE} from that of transformers.`);
  assert(fp16 < bf16, "In fp16 a score is further off than transformers is in bf16.");

  const ways = await transformersWays(transformers, ["padded", "reused"], () => [probe]);
  ways.set("Rewardline, groups in one request", (sent) => server.score([sent]));
  ways.set("Rewardline, a request a group", (sent) => server.score(sent.map((group) => [group])));
  console.log(markdown(await measureWays(ways, makeGroup, groups, runs, transformers)));
} finally {
  transformers.stop();
  await server.stop();
}
// Every family and format, against the references that `npm test` holds the CPU to.
run("npx", ["vitest", "run", "--project", "default", "test/models/cuda-graph.test.ts"]);
