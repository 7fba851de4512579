// Prints the table of public sets in docs/files.md. It checks results and times nothing.
import assert from "node:assert";
import { readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { Command } from "commander";
import type { Group, Result } from "../cli/client/index.ts";
import { formatCount } from "../shared/limits.ts";
import { PUBLIC_SETS, type PublicSet } from "./public-sets.ts";
import { serve } from "./server.ts";
import { markdown } from "./table.ts";

/** Spider's groups each carry a database. */
const GROUPS_PER_REQUEST = 50;

const command = new Command("npm run bench:data --")
  .argument("<data>", "the folder of data sets, each a folder with rows.jsonl")
  .option("--only <sets...>", "check some sets only")
  .parse();
const { only } = command.opts<{ only?: string[] }>();
const { client, stop } = await serve([]);

async function collected<Item>(items: AsyncIterable<Item>): Promise<Item[]> {
  const all: Item[] = [];
  for await (const item of items) all.push(item);
  return all;
}

/** What a scorer is given, wherever a conversation was cut into prompt and completion. */
function contentOf({ prompt, completions, reference, tools }: Group): unknown {
  const turns: unknown[] = typeof prompt === "string" ? (prompt ? [{ role: "user", content: prompt }] : []) : prompt;
  const conversations = completions.map((completion) => {
    const isObject = typeof completion === "object" && !Array.isArray(completion);
    return turns.concat(
      isObject ? (completion.text ?? completion.messages ?? { steps: completion.steps }) : completion,
    );
  });
  return JSON.parse(JSON.stringify({ conversations, reference, tools }));
}

/** Not `details`, where a program's time is. */
function outcomeOf({ score, passed, advantage, truncated, error }: Result): unknown {
  return { score, passed, advantage, truncated, code: error?.code };
}

/** Each row's results from /v1/score. Rows with the same key are sent as one group. */
async function directResults({ scorer, advantage }: PublicSet, groups: Group[], keys: unknown[]): Promise<Result[][]> {
  const members = [...new Set(keys)].map((key) => [...groups.entries()].filter(([row]) => keys[row] === key));
  const byRow: Result[][] = [];
  for (let start = 0; start < members.length; start += GROUPS_PER_REQUEST) {
    const some = members.slice(start, start + GROUPS_PER_REQUEST);
    const sent = some.flatMap((rows) => {
      const own = rows.map(([, group]) => group);
      return own.slice(0, 1).map((first) => ({ ...first, completions: own.flatMap((each) => each.completions) }));
    });
    const answer = await client.score({ scorer, advantage, groups: sent });
    for (const [index, { results }] of answer.groups.entries()) {
      for (const [row, { completions }] of some[index] ?? []) byRow[row] = results.splice(0, completions.length);
    }
  }
  return byRow;
}

async function check(set: PublicSet): Promise<string[]> {
  const { file = "rows.jsonl", columns, scorer, group_by, advantage } = set;
  const folder = join(command.args[0] ?? "", set.folder);
  const texts = readFileSync(join(folder, "rows.jsonl"), "utf8").split("\n").filter(Boolean);
  const raw = texts.map((text) => JSON.parse(text) as never);
  const rows = raw.map((row) => Object.assign(row, set.added?.(row, folder)));
  const source = set.added ? Buffer.from(rows.map((row) => JSON.stringify(row)).join("\n")) : join(folder, file);

  const uploaded = await client.datasets.upload(source, { name: file, mapping: columns && { columns } });
  const dataset = await client.datasets.wait(uploaded.id);
  assert.equal(dataset.status, "ready", dataset.error?.message);
  const { id } = await client.batches.create({ dataset: dataset.id, scorer, group_by, advantage });
  const batch = await client.batches.wait(id);
  assert.equal(batch.status, "completed", batch.error?.message);
  const read = await collected(client.datasets.rows(dataset.id));
  const lines = await collected(client.batches.results(id));
  assert.deepEqual([read.length, lines.length], [rows.length, rows.length]);

  const groups = rows.map(set.group);
  const keys = rows.map((row, index) => (group_by ? row[group_by] : index));
  const expected = (await directResults(set, groups, keys)).flat();
  const results = lines.flatMap((line) => line.results);
  const readRight = groups.filter((group, row) => {
    const given = read[row]?.group;
    return given && isDeepStrictEqual(contentOf(given), contentOf(group));
  });
  const outcomes = results.map(outcomeOf);
  const equal = expected.filter((result, index) => isDeepStrictEqual(outcomeOf(result), outcomes[index]));
  if (readRight.length < rows.length || equal.length < Math.max(expected.length, results.length)) process.exitCode = 1;

  const passed = batch.summary?.passed;
  return [
    file === "rows.jsonl" ? set.folder : `${set.folder}, Parquet`,
    `\`${dataset.mapping?.layout}\``,
    basename(batch.scorer.name),
    `${formatCount(readRight.length)} of ${formatCount(rows.length)}`,
    `${formatCount(equal.length)} of ${formatCount(expected.length)}`,
    formatCount(results.filter(({ score }) => score === null).length),
    passed == null ? "" : formatCount(passed),
  ];
}

try {
  const table = [["Set", "Layout", "Scorer", "Rows read right", "Results equal", "Null", "Passed"]];
  for (const set of PUBLIC_SETS.filter(({ folder }) => only?.includes(folder) ?? true)) {
    const line = await check(set);
    console.error(line.join("  "));
    table.push(line);
  }
  console.log(markdown(table));
} finally {
  await stop();
}
