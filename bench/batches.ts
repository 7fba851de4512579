// Prints the batch tables of docs/benchmarks.md. Run it with nothing else going on.
// Usage: npm run bench:batches -- [rate] [scale] [--runs N]
import { cpus } from "node:os";
import { parseArgs } from "node:util";
import { measureBatchRate } from "./batches/rate.ts";
import { measureBatchScale } from "./batches/scale.ts";
import { markdown } from "./table.ts";

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { runs: { type: "string", default: "5" } },
});
const isWanted = (part: string): boolean => positionals.length === 0 || positionals.includes(part);

console.log(`${cpus()[0]?.model}, ${cpus().length} cores, Node ${process.version}\n`);
if (isWanted("rate")) console.log(markdown(await measureBatchRate(Number(values.runs))));
if (isWanted("scale")) console.log(markdown(await measureBatchScale()));
