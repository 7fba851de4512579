// Prints the table of int8's errors in docs/models.md. It compares scores and times nothing.
import assert from "node:assert";
import { readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { Command } from "commander";
import { wholeNumber } from "../cli/commands/arguments.ts";
import type { Precision } from "../shared/schemas/scorer.ts";
import { GSM8K_MODELS } from "./public-sets.ts";
import { serve } from "./server.ts";
import { markdown, median } from "./table.ts";
import type { TextGroup } from "./workloads.ts";

const command = new Command("npm run bench:precision --")
  .argument("<data>", "the folder of data sets, which has math-gsm8k-solutions/rows.jsonl")
  .argument("<models...>", "names, or folders' absolute paths")
  .option("--groups <n>", "how many problems to take from the start", wholeNumber(1), 40)
  .parse();
const [data = "", ...models] = command.args;
const groups = readFileSync(join(data, "math-gsm8k-solutions/rows.jsonl"), "utf8")
  .trim()
  .split("\n")
  .slice(0, command.opts().groups)
  .map((line): TextGroup => {
    const row = JSON.parse(line);
    return { prompt: row.question, completions: GSM8K_MODELS.map((model) => row[model].solution) };
  });
const server = await serve(["--device", "cpu", "--threads", "1"]);

async function scoresOf(model: string, precision: Precision): Promise<number[][]> {
  const scores: number[][] = [];
  for (const group of groups) {
    const scorer = { type: "model", model, precision, label: 0, truncate: true } as const;
    const [scored] = (await server.client.score({ scorer, groups: [group] })).groups;
    scores.push(scored?.results.map(({ score, error }) => score ?? assert.fail(error?.message)) ?? []);
  }
  return scores;
}

/** The difference between the scores of each two completions of a group. */
function gaps(scores: number[][]): number[] {
  return scores.flatMap((group) => group.flatMap((a, index) => group.slice(index + 1).map((b) => a - b)));
}

const bestOf = (group: number[] = []): number => group.indexOf(Math.max(...group));

try {
  const table = [["Model", "Median error", "Largest", "Median gap in a group", "Pairs in the same order", "Same best"]];
  for (const model of models) {
    const [exact, rounded] = [await scoresOf(model, "fp32"), await scoresOf(model, "int8")];
    const [moved, movedGaps] = [rounded.flat(), gaps(rounded)];
    const errors = exact.flat().map((score, index) => Math.abs(score - (moved[index] ?? Number.NaN)));
    const isKept = gaps(exact).flatMap((gap, index) => (gap === 0 ? [] : gap * (movedGaps[index] ?? 0) > 0));
    const isBestKept = exact.map((group, index) => bestOf(group) === bestOf(rounded[index]));
    table.push([
      basename(model),
      ...[median(errors), Math.max(...errors), median(gaps(exact).map(Math.abs))].map((each) => each.toFixed(3)),
      ...[isKept, isBestKept].map((all) => `${all.filter(Boolean).length} of ${all.length}`),
    ]);
  }
  console.log(markdown(table));
} finally {
  await server.stop();
}
