import { execFileSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { open } from "node:fs/promises";
import { dirname, join } from "node:path";
import { describe, expect, test } from "vitest";
import { checkpoint, model } from "../support/checkpoints.ts";
import { COMMAND, isolated, jsonLines, runCommand, startCommand, startProcess } from "../support/command.ts";
import { KEY, startPlatform } from "../support/platform.ts";
import { fileOf } from "../support/rows.ts";
import { scratchFolder } from "../support/scratch.ts";

const platform = await startPlatform();
const remote = () => isolated({ REWARDLINE_URL: platform.url, REWARDLINE_API_KEY: KEY });
const scorer = checkpoint("bert");
const score = (path: string, ...args: string[]) => runCommand(["score", path, "--scorer", scorer, ...args], remote());
const inShell = (script: string, ...args: string[]) =>
  startProcess("sh", ["-c", script, "sh", process.execPath, COMMAND, "score", ...args, "--scorer", scorer], remote())
    .ended;

const groups = [
  { id: "a", prompt: "Name a river.", completions: ["The Danube.", "A boat.", "No"] },
  { id: 7, prompt: "Count the boats.", completions: ["12", "many"] },
];
const answer = await platform.score(scorer, groups);
const expected = answer.groups.map((group, row) => ({ row, ...group, scorer: answer.scorer }));

test("prints a line of JSON for each row, with the settings", async () => {
  const { status, stdout, stderr } = await score(fileOf(groups.map((group) => ({ ...group, source: "extra" }))));
  expect([status, stderr]).toEqual([0, ""]);
  expect(jsonLines(stdout)).toEqual(expected);
});

test("reads a pipe", async () => {
  const { stdout } = await inShell(`cat '${fileOf(groups)}' | "$@"`, "/dev/stdin");
  expect(jsonLines(stdout)).toEqual(expected);
});

test.for([
  ["a relative folder", "./bert"],
  ["a folder's bare name", "bert"],
  ["JSON", '{"type": "model", "model": "./bert"}'],
])("takes the scorer as %s", async ([, given]) => {
  const { stdout } = await runCommand(["score", fileOf(groups), "--scorer", given], remote(), dirname(scorer));
  expect(jsonLines(stdout)).toEqual(expected);
});

test.for(["grpo", "gdpo"])("rows of one completion make groups for %s, across many requests", async (advantage) => {
  const many = Array.from({ length: 120 }, (_, index) => ({
    prompt: `Question ${index}`,
    completions: ["one", "two", "three boats"].slice(index % 3),
  }));
  const rows = many.flatMap(({ prompt, completions }) => completions.map((completion) => ({ prompt, completion })));
  const lines = jsonLines((await score(fileOf(rows), "--advantage", advantage)).stdout);
  expect(lines.map(({ row }) => row)).toEqual([...rows.keys()]);
  const whole = await platform.score(scorer, many, { advantage });
  expect(lines.map(({ results }) => results)).toEqual(
    whole.groups.flatMap(({ results }) => results.map((one) => [one])),
  );
});

test("a bad row fails alone, with its line number", async () => {
  const tooMany = { prompt: "Hi", completions: Array(8193).fill("") };
  const lines = [
    groups[0],
    "",
    '{"prompt": "cut',
    { id: "c", prompt: "Hi", completions: ["a", null] },
    tooMany,
    groups[1],
  ];
  const text = lines.map((line) => (typeof line === "string" ? line : JSON.stringify(line))).join("\n");
  const { status, stdout, stderr } = await score(fileOf(text));
  const nulls = (count: number, message: RegExp) =>
    Array(count).fill({ score: null, error: { code: "invalid_row", message: expect.stringMatching(message) } });
  expect(jsonLines(stdout)).toMatchObject([
    expected[0],
    { row: 1, id: null, results: nulls(1, /^Line 3: .*not valid JSON/) },
    { row: 2, id: "c", results: nulls(2, /^Line 4: completions\[1\]/) },
    { row: 3, results: nulls(8193, /^Line 5: .*8,192/) },
    { ...expected[1], row: 4 },
  ]);
  expect(status).toBe(1);
  expect(stderr).toMatch(/Line 3.*\nLine 4.*\nLine 5.*\nScored 5 of 8,201/);
});

test.for([
  ["a missing file", () => ["absent.jsonl"], "no file absent.jsonl"],
  ["a folder", () => [scratchFolder()], "is a folder"],
  ["an empty file", () => [fileOf("\n")], "has no rows"],
  ["other columns", () => [fileOf([{ question: "Hi", answer: "Hello" }])], '"question", "answer"'],
  ["UTF-16", () => [fileOf(Buffer.from("\ufeff{}", "utf16le"))], "not UTF-8"],
  ["groups of one", () => [fileOf([{ prompt: "a", completion: "b" }]), "--advantage", "grpo"], "one completion"],
  ["a mistyped flag", () => [fileOf(groups), "--advantge", "grpo"], "Did you mean --advantage"],
  ["a mistyped option", () => [fileOf(groups), "--scorer", JSON.stringify(model("bert", { trunc: 1 }))], "trunc"],
  ["a model that is not there", () => [fileOf(groups), "--scorer", "org/absent"], "org/absent"],
  ["--out in a missing folder", () => [fileOf(groups), "--out", "absent/out.jsonl"], "Cannot write"],
])("%s is an error that names the cause", async ([, args, named]) => {
  const { status, stdout, stderr } = await score(...args());
  expect([status, stdout]).toEqual([1, ""]);
  expect(stderr).toContain(named);
  expect(stderr).not.toMatch(/^\s+at /m);
});

describe("--out", () => {
  test("writes the lines to the file", async () => {
    const out = join(scratchFolder(), "out.jsonl");
    expect(await score(fileOf(groups), "--out", out)).toMatchObject({ status: 0, stdout: "" });
    expect(jsonLines(readFileSync(out, "utf8"))).toEqual(expected);
  });

  test("an empty pipe leaves the earlier file, and /dev/stdout is added to", async () => {
    const out = fileOf("earlier\n");
    expect(await inShell('true | "$@"', "/dev/stdin", "--out", out)).toMatchObject({ status: 1 });
    expect(await inShell(`"$@" >> '${out}'`, fileOf(groups), "--out", "/dev/stdout")).toMatchObject({ status: 0 });
    expect(readFileSync(out, "utf8")).toMatch(/^earlier\n{"row":0.*\n{"row":1.*\n$/);
  });

  test("never replaces the input", async () => {
    const path = fileOf(groups);
    expect((await score(path, "--out", path)).status).toBe(1);
    expect(jsonLines(readFileSync(path, "utf8"))).toEqual(groups);
  });

  test("a write that fails is an error, and leaves the earlier file as it was", async () => {
    const out = join(scratchFolder(), "out.jsonl");
    writeFileSync(out, "earlier");
    const { status, stderr } = await inShell('ulimit -f 2; "$@"', fileOf(Array(20).fill(groups[0])), "--out", out);
    expect([status, stderr]).toEqual([1, expect.stringContaining(`Cannot write ${out}`)]);
    expect([readdirSync(dirname(out)), readFileSync(out, "utf8")]).toEqual([["out.jsonl"], "earlier"]);
  });
});

test.skipIf(!existsSync("/dev/full"))("a full disk behind standard output is an error", async () => {
  const { status, stderr } = await inShell('"$@" > /dev/full', fileOf(groups));
  expect([status, stderr]).toEqual([1, expect.stringMatching(/^error: .*ENOSPC/)]);
});

test("groups of one, and a request's unread fields, are warned of", async () => {
  const scattered = fileOf([..."ababb"].map((prompt, index) => ({ prompt, completion: `${index}` })));
  const piped = await inShell(`cat '${scattered}' | "$@"`, "/dev/stdin", "--advantage", "grpo");
  expect([piped.status, piped.stderr]).toEqual([0, expect.stringMatching(/^warning: In 3 of 4 groups.*\n$/)]);
  const { stderr } = await score(fileOf([{ advantage: "grpo", groups }]));
  expect(stderr).toMatch(/^warning: .*not its advantage.\n$/);
});

test("SIGTERM ends a command whose pipe is idle", async () => {
  const fifo = join(scratchFolder(), "fifo");
  execFileSync("mkfifo", [fifo]);
  const command = startCommand(["score", fifo, "--scorer", scorer], remote());
  const writer = await open(fifo, "w");
  expect((await command.stop()).status).not.toBe(0);
  await writer.close();
});
