// Prints the tables of docs/benchmarks.md. Run it with nothing else going on.
import { availableParallelism, cpus } from "node:os";
import { Command, Option } from "commander";
import { wholeNumber } from "../cli/commands/arguments.ts";
import { measureFootprint } from "./footprint.ts";
import { measureGate } from "./gate.ts";
import { measureMetering } from "./metering.ts";
import { measurePeak } from "./peak.ts";
import { installedPython } from "./python.ts";
import { measureSteps } from "./steps.ts";
import { markdown } from "./table.ts";
import { measureThroughput } from "./throughput.ts";
import { checkpointOf } from "./transformers.ts";

const SHAPES: Record<string, { title: string; groups: number }> = {
  "135m": { title: "SmolLM2-135M", groups: 4 },
  "0.6b": { title: "Qwen3-0.6B", groups: 1 },
};

const options = new Command("npm run bench --")
  .addOption(new Option("--shape <shape>", "measure one shape only").choices(Object.keys(SHAPES)))
  .addOption(
    new Option("--only <part>", "measure one part only").choices([
      "throughput",
      "peak",
      "footprint",
      "steps",
      "gate",
      "metering",
    ]),
  )
  .option("--runs <n>", "timed runs", wholeNumber(1), 5)
  .option("--threads <n>", "threads on each side", wholeNumber(1), availableParallelism())
  .option("--python <path>", "a Python that has bench/requirements.txt (default: one is set up in .cache/)")
  .option("--llama-cpp", "time llama.cpp too, which is compiled for this CPU on first use")
  .parse()
  .opts<{ shape?: string; only?: string; runs: number; threads: number; python?: string; llamaCpp?: true }>();
const { runs, threads, python = installedPython("python", "bench/requirements.txt") } = options;
const llamaPython = options.llamaCpp && installedPython("llama-cpp", "bench/llama-cpp/requirements.txt");
const isWanted = (part: string): boolean => (options.only ?? part) === part;

console.log(`${cpus()[0]?.model}, ${threads} threads, Node ${process.version}, median of ${runs} runs\n`);
for (const [shape, { title, groups }] of Object.entries(SHAPES)) {
  if ((options.shape ?? shape) !== shape || !["throughput", "peak", "footprint"].some(isWanted)) continue;
  const checkpoint = checkpointOf(shape, python);
  console.log(`## The ${title} shape\n`);
  if (isWanted("throughput")) {
    console.log(markdown(await measureThroughput({ python, checkpoint, threads, runs, groups }, llamaPython)));
  }
  if (isWanted("peak")) console.log(markdown(await measurePeak(checkpoint, threads, runs)));
  if (isWanted("footprint")) console.log(markdown(await measureFootprint(checkpoint, threads, runs)));
}
if (isWanted("steps") && options.shape !== "0.6b") {
  console.log("## Steps\n");
  const tables = await measureSteps({ python, checkpoint: checkpointOf("135m-prm", python), threads, runs });
  for (const table of tables) console.log(markdown(table));
}
if (isWanted("gate") && options.shape !== "0.6b") {
  console.log(`## A gate\n\n${markdown(await measureGate(checkpointOf("135m", python), threads, runs))}`);
}
if (isWanted("metering") && options.shape !== "0.6b") {
  const tables = await measureMetering(checkpointOf("135m", python), threads, runs);
  console.log(`## Metering\n\n${tables.map(markdown).join("\n")}`);
}
