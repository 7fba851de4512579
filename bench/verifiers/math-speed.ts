import assert from "node:assert";
import { median } from "../table.ts";
import type { Context, Report } from "./context.ts";
import { groupOf, type Problem, SETS } from "./math.ts";

interface Timed {
  seconds: number;
  accepted: number;
}

async function timeRewardline(context: Context, problems: Problem[]): Promise<Timed> {
  const groups = problems.map(groupOf);
  const startedAt = performance.now();
  const results = (await context.score("math", groups)).flat();
  const seconds = (performance.now() - startedAt) / 1000;
  for (const { error } of results) assert(error?.fault !== "platform", error?.message);
  return { seconds, accepted: results.filter(({ passed }) => passed).length };
}

/** Each run has new processes, so none finds the last run's rows in a cache. Rewardline caches no verdict or parse. */
function timeMathVerify(context: Context, problems: Problem[]): Promise<Timed> {
  const groups = problems.map(({ reference, completions }) => [reference, completions.map(({ text }) => text)]);
  return context.runPython("math_verify_rate.py", { groups, processes: context.threads });
}

export async function measure(context: Context): Promise<Report> {
  const problems = Object.values(SETS).flatMap((load) => load(context));
  const count = problems.reduce((sum, { completions }) => sum + completions.length, 0);
  // This starts the pool's processes, as Math-Verify's are started before they are timed.
  await timeRewardline(context, problems);
  const [theirs, ours]: [Timed[], Timed[]] = [[], []];
  for (let run = 0; run < context.runs; run++) {
    theirs.push(await timeMathVerify(context, problems));
    ours.push(await timeRewardline(context, problems));
  }
  const ratesOf = (runs: Timed[]): number[] => runs.map(({ seconds }) => count / seconds);
  const row = (name: string, runs: Timed[]): string[] => [
    name,
    `${runs[0]?.accepted} of ${count}`,
    median(ratesOf(runs)).toFixed(0),
    `${Math.min(...ratesOf(runs)).toFixed(0)} to ${Math.max(...ratesOf(runs)).toFixed(0)}`,
    (median(ratesOf(runs)) / median(ratesOf(theirs))).toFixed(1),
  ];
  const header = ["Checked by", "Accepted", "Completions/s", "Range", "Times Math-Verify"];
  return {
    tables: [[header, row("Math-Verify, in process", theirs), row("Rewardline, over HTTP", ours)]],
    differences: [],
  };
}
