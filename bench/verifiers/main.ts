// Prints the tables of docs/verifier-benchmarks.md. Run it with nothing else going on.
import { availableParallelism, cpus } from "node:os";
import { resolve } from "node:path";
import { Command, Option } from "commander";
import { wholeNumber } from "../../cli/commands/arguments.ts";
import { installedPython } from "../python.ts";
import { serve } from "../server.ts";
import { markdown } from "../table.ts";
import { Context, type Report } from "./context.ts";

const PARTS = ["math", "math-speed", "code", "code-speed", "sql", "tool-calls", "instructions"];

const command = new Command("npm run bench:verifiers --")
  .argument("<data>", "the folder of data sets, each a folder with rows.jsonl")
  .addOption(new Option("--only <parts...>", "measure some parts only").choices(PARTS))
  .option("--differences", "list the rows on which a verdict and its label differ")
  .option("--runs <n>", "timed runs", wholeNumber(1), 5)
  .option("--threads <n>", "cores on each side", wholeNumber(1), availableParallelism())
  .option("--python <path>", "a Python that has bench/verifiers/requirements.txt (default: one is set up in .cache/)")
  .parse();
const options = command.opts<{
  only?: string[];
  differences?: boolean;
  runs: number;
  threads: number;
  python?: string;
}>();
const { runs, threads, python = installedPython("verifiers-python", "bench/verifiers/requirements.txt") } = options;

console.log(`${cpus()[0]?.model}, ${threads} cores, Node ${process.version}, median of ${runs} runs\n`);
const server = await serve(["--threads", `${threads}`, "--python", python]);
try {
  const context = new Context({ client: server.client, data: resolve(command.args[0] ?? ""), python, threads, runs });
  for (const part of options.only ?? PARTS) {
    const { measure }: { measure(context: Context): Promise<Report> } = await import(`./${part}.ts`);
    const { tables, differences } = await measure(context);
    console.log(`## ${part}\n\n${tables.map(markdown).join("\n")}`);
    if (options.differences) console.log(`${differences.join("\n")}\n`);
  }
} finally {
  await server.stop();
}
