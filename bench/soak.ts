// Runs mixed load, and says whether the memory and the open files of each kind of process stay level. Linux only.
// Usage: npm run bench:soak -- [--minutes 20] [--model MODEL] [--samples FILE]
import assert from "node:assert";
import { writeFileSync } from "node:fs";
import { resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { parseArgs } from "node:util";
import { messageOf } from "../shared/errors.ts";
import { serve } from "./server.ts";
import { trendsOf } from "./soak/levels.ts";
import { prepareLoads } from "./soak/loads.ts";
import { type Sample, sampleProcesses } from "./soak/samples.ts";
import { markdown } from "./table.ts";

const SAMPLES = 240;
const SHOWN_FAILURES = 10;

function showFailure(load: string, error: Error): void {
  const cause = error.cause ? ` (${messageOf(error.cause)})` : "";
  console.error(`${new Date().toISOString()} ${load}: ${error.message}${cause}`);
}

const { values } = parseArgs({
  options: {
    minutes: { type: "string", default: "20" },
    model: { type: "string", default: resolve("test/fixtures/checkpoints/qwen3") },
    samples: { type: "string" },
  },
});
const durationMs = 60_000 * Number(values.minutes);
assert(durationMs > 0, "--minutes takes a number above 0");

// The prefix cache grows until it is full, so it is made small enough to fill while the platform warms up.
const server = await serve(["--allow-private-endpoints", "--cache", "16MiB"]);
try {
  const { loads, problemsOfLedger } = await prepareLoads(server, values.model);
  const endsAt = performance.now() + durationMs;
  const running = Object.entries(loads).map(async ([name, load]) => {
    let [rounds, failures] = [0, 0];
    for (; performance.now() < endsAt; rounds++) {
      await load(rounds).catch((error) => failures++ < SHOWN_FAILURES && showFailure(name, error));
    }
    return { name, rounds, failures };
  });
  const samples: Sample[] = [];
  for (; performance.now() < endsAt; await sleep(durationMs / SAMPLES)) samples.push(sampleProcesses(server.pid));
  const done = await Promise.all(running);
  if (values.samples) writeFileSync(values.samples, samples.map((sample) => `${JSON.stringify(sample)}\n`).join(""));

  const trends = trendsOf(samples);
  const counts = done.map(({ name, rounds, failures }) => [name, `${rounds}`, `${failures}`]);
  const levels = trends.map(({ kind, measure, quarters, isLevel }) => [
    ...[kind, measure, ...quarters.map((median) => median.toFixed(0))],
    isLevel ? "yes" : "no",
  ]);
  console.log(markdown([["Load", "Rounds", "Failures"], ...counts]));
  console.log(markdown([["Process", "Median of", "First quarter", "Second", "Third", "Last", "Level"], ...levels]));
  const problems = [
    ...trends.flatMap(({ kind, measure, isLevel }) => (isLevel ? [] : `${kind} grows in ${measure}`)),
    ...done.flatMap(({ name, failures }) => (failures > 0 ? `${name} had failures` : [])),
    ...(await problemsOfLedger()),
  ];
  console.log(problems.length === 0 ? "Level, with no failures." : `Failed: ${problems.join("; ")}.`);
  process.exitCode = problems.length === 0 ? 0 : 1;
} finally {
  await server.stop();
}
