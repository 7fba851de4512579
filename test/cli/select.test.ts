import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { jsonLines, runCommand } from "../support/command.ts";
import { fileOf } from "../support/rows.ts";
import { scratchFolder } from "../support/scratch.ts";

const rows = [
  { id: "a", task: 1, prompt: "2 + 2?", completion: "5" },
  { id: "b", task: 1, prompt: "2 + 2?", completion: "4" },
  { id: "c", task: 2, prompt: "3 + 3?", completion: "6" },
  { id: "d", task: 2, prompt: "3 + 3?", completion: "six" },
  { id: "e", task: 1, prompt: "2 + 2?", completion: "four" },
  { id: "f", task: 1, prompt: "2 + 2?", completion: "4" },
  { id: "g", task: 2, prompt: "3 + 3?", completion: "?" },
];
const scores = [-1, 2, 1, 1, 3, 2, null];
const linesOf = (given: typeof rows, all: (number | null)[], groups?: number[]) =>
  given.map(({ id }, row) => ({ row, id, group: groups?.[row], results: [{ score: all[row], error: null }] }));
const scattered = linesOf(rows, scores, [0, 0, 2, 2, 0, 0, 2]);
const select = (results, input, ...args: string[]) =>
  runCommand(["select", fileOf(results), "--input", fileOf(input), ...args]);

test("pairs scattered groups, and counts what it left out", async () => {
  const { status, stdout, stderr } = await select(scattered, rows, "--pairs", "--margin", "4", "--scores");
  expect(jsonLines(stdout)).toEqual([
    {
      prompt: "2 + 2?",
      chosen: "four",
      rejected: "5",
      row_chosen: 4,
      row_rejected: 0,
      score_chosen: 3,
      score_rejected: -1,
    },
  ]);
  expect([status, stderr]).toEqual([0, expect.stringContaining("Left out: 1 null, 1 duplicate, 1 tied group.")]);
});

test("lines with no group are grouped by adjacent prompts, or by a column", async () => {
  const completions = async (...args: string[]) =>
    jsonLines((await select(linesOf(rows, scores), rows, "--top", "1", ...args)).stdout).map(
      ({ completion }) => completion,
    );
  expect(await completions()).toEqual(["4", "four"]);
  expect(await completions("--group-by", "task")).toEqual(["four"]);
});

test("results that were saved on Windows, for a CSV input, go to a file", async () => {
  const results = `\uFEFF${scattered.map((line) => JSON.stringify(line)).join("\r\n\r\n")}`;
  const input = ["id,asked,said", ...rows.map(({ id, prompt, completion }) => [id, prompt, completion].join())].join(
    "\n",
  );
  const [csv, out] = [join(scratchFolder(), "in.csv"), join(scratchFolder(), "out.jsonl")];
  writeFileSync(csv, input);
  const map = ["--map", "prompt=asked", "--map", "completion=said"];
  await runCommand([
    "select",
    fileOf(results),
    "--input",
    csv,
    ...map,
    "--above",
    "2",
    "--conversational",
    "--out",
    out,
  ]);
  expect(jsonLines(readFileSync(out, "utf8"))).toEqual([
    { prompt: [{ role: "user", content: "2 + 2?" }], completion: [{ role: "assistant", content: "four" }] },
  ]);
});

test("a pair mixes prompts only when that is asked for, and then keeps both", async () => {
  const turns = (asked: string, said: string) => [
    { role: "user", content: asked },
    { role: "assistant", content: said },
  ];
  const trials = [
    { id: "a", prompt: "", completion: [...turns("Hi", "Hello"), { role: "tool", content: "done" }] },
    { id: "b", prompt: "", completion: turns("Hey", "What?") },
  ];
  const results = linesOf(trials, [1, 0], [0, 0]);
  const apart = await select(results, trials, "--pairs");
  expect([apart.stdout, apart.stderr]).toEqual(["", expect.stringContaining("In 1 group the prompts differ")]);
  expect(jsonLines((await select(results, trials, "--pairs", "--across-prompts")).stdout)).toEqual([
    { chosen: turns("Hi", "Hello"), rejected: turns("Hey", "What?") },
  ]);
  const [asked, said] = turns("Hi", "Hello");
  expect(jsonLines((await select(results, trials, "--top", "1")).stdout)).toEqual([
    { prompt: [asked], completion: [said] },
  ]);
});

test.for([
  ["fewer results", scattered.slice(0, -1), /ends after 6 rows/],
  ["more results", [...scattered, { ...scattered[0], row: 7 }], /the results go on/],
  ["a gap", scattered.toSpliced(2, 1), /Line 3 .* is for row 3, where row 2 should be/],
  ["another id", scattered.with(6, { ...scattered[6], id: "z" }), /Line 7 .* "g" .* "z"/],
  ["another count", scattered.with(6, { ...scattered[6], results: [] }), /1 completion and 0 results/],
  ["another joined column", scattered.with(6, { ...scattered[6], completion: "!" }), /"completion" is not as/],
  ["a score as text", scattered.with(1, { ...scattered[1], results: [{ score: "2" }] }), /Line 2: results\[0\]\.score/],
  ["the input itself", rows, /Line 1: row/],
])("refuses %s, and writes nothing", async ([, results, message]) => {
  const out = join(scratchFolder(), "out.jsonl");
  const { status, stderr } = await select(results, rows, "--top", "1", "--out", out);
  expect([status, stderr, existsSync(out)]).toEqual([1, expect.stringMatching(message), false]);
});

test("never writes over what it reads", async () => {
  const [results, input] = [fileOf(scattered), fileOf(rows)];
  for (const out of [results, input]) {
    expect((await runCommand(["select", results, "--input", input, "--top", "1", "--out", out])).stderr).toMatch(
      /would be lost/,
    );
  }
});
