import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import { COMMAND, isolated, jsonLines, runCommand, startProcess } from "../support/command.ts";
import { KEY, startPlatform } from "../support/platform.ts";
import { fileOf } from "../support/rows.ts";
import { scratchFolder } from "../support/scratch.ts";

const platform = await startPlatform();
const remote = () => isolated({ REWARDLINE_URL: platform.url, REWARDLINE_API_KEY: KEY });
const score = (path: string, ...args: string[]) => runCommand(["score", path, "--scorer", "math", ...args], remote());
const scoresOf = (stdout: string) => jsonLines(stdout).map(({ results }) => results.map((result) => result.score));
const parquet = (name: string) => `test/fixtures/parquet/${name}.parquet`;

function savedAs(name: string, content: string | Buffer) {
  const path = join(scratchFolder(), name);
  writeFileSync(path, content);
  return path;
}

test("scores verl's Parquet, and shows the mapping", async () => {
  const { status, stdout, stderr } = await score(parquet("verl-snappy"));
  expect([status, stderr]).toEqual([0, expect.stringMatching(/^Reading with the layout verl: .*=responses.*\n$/)]);
  const rows = jsonLines(readFileSync("test/fixtures/parquet/verl.jsonl", "utf8"));
  expect(scoresOf(stdout)).toEqual(
    rows.map(({ responses, reward_model }) => responses.map((each) => Number(each === reward_model.ground_truth))),
  );
});

test("--map and --layout settle a file that is refused without them", async () => {
  const path = savedAs("rows.csv.gz", gzipSync("Task;chosen;rejected;output;prompt;Key\n1 + 1?;2;3;4;;2\n"));
  expect(await score(path)).toMatchObject({
    status: 1,
    stdout: "",
    stderr: expect.stringContaining('"Task", "chosen"'),
  });
  const maps = ["--map", "prompt=task", "--map", "reference=key"];
  expect(scoresOf((await score(path, "--layout", "preference", ...maps)).stdout)).toEqual([[1, 0]]);
  const listed = await score(path, ...maps, "--map", "completion=output", "--map", "completion=chosen");
  expect(scoresOf(listed.stdout)).toEqual([[0, 1]]);
});

test.for([
  [["answer"], "FIELD=COLUMN"],
  [["promt=a"], "one of system, prompt"],
  [["prompt=a", "prompt=b"], "mapped twice"],
  [["reference.tests=a", "reference.tests=b"], "mapped twice"],
  [["completion=a", "steps=b"], "only one of"],
])("--map %j is refused", async ([maps, cause]) => {
  const { status, stderr } = await score(fileOf([]), ...maps.flatMap((map) => ["--map", map]));
  expect([status, stderr]).toEqual([1, expect.stringContaining(cause)]);
});

describe("with a heap of 96 MiB", () => {
  const reportPeak = 'data:text/javascript,process.on("exit",()=>console.log(process.resourceUsage().maxRSS))';
  /** The command reads a file through before it scores. A shell starts it, so that the peak is not this process's. */
  async function refusal(path: string, ...args: string[]) {
    const node = [process.execPath, "--max-old-space-size=96", "--import", reportPeak];
    const command = [...node, COMMAND, "score", path, "--scorer", "math", ...args];
    const { status, stdout, stderr } = await startProcess("sh", ["-c", '"$@"; exit', "sh", ...command], remote()).ended;
    expect(status, stderr).toBe(1);
    expect(Number(stdout) / 1024).toBeLessThan(400);
    return stderr;
  }
  /** About 1 GiB, as gzip members. */
  const bomb = (start: string, unit: string) => () =>
    savedAs("rows", Buffer.concat([gzipSync(start), ...Array(1024).fill(gzipSync(Buffer.alloc(2 ** 20, unit)))]));
  const long =
    (start: string, unit: string, end: string, bytes = 2 ** 27) =>
    () =>
      savedAs("rows", Buffer.concat([Buffer.from(start), Buffer.alloc(bytes, unit), Buffer.from(end)]));
  /** Filler before the footer makes a file large enough for its ratio. */
  const padded = (name: string) => () => {
    const file = readFileSync(parquet(name));
    const footer = file.length - 8 - file.readUInt32LE(file.length - 8);
    return savedAs("rows", Buffer.concat([file.subarray(0, footer), Buffer.alloc(2 ** 20), file.subarray(footer)]));
  };

  test.for<[string, () => string, string]>([
    ["a gzip bomb of one line", bomb('{"prompt": "', "x"), "200 times"],
    ["a gzip bomb of good rows", bomb("", '{"prompt":"a","completion":"b"}\n'), "200 times"],
    ["a gzip bomb of CSV", bomb("prompt,completion\n", "a,b\n"), "200 times"],
    ["a long line", long('{"prompt": "', "x", '"}\n'), "8 MiB"],
    ["a long item", long('[{"prompt": "', "x", '"}]'), "8 MiB"],
    ["a list that only opens", long("", "[", "", 2 ** 24), "cut short"],
    ["a long cell", long('prompt,completion\n"', "x", '",b'), "8 MiB"],
    ["a line of commas", long("prompt,completion\n", ",", ""), "8 MiB"],
    ["deep nesting", () => fileOf(`{"prompt": ${"[".repeat(1e6)}${"]".repeat(1e6)}}\n`), "64 deep"],
    ["a row of empty objects", () => fileOf(`{"prompt": [${"{},".repeat(2e6)}{}]}\n`), "500,000 values"],
    ["a Parquet bomb of one page", padded("bomb-page"), "512 MiB"],
    ["a Parquet bomb of rows", () => parquet("bomb-rows"), "2,000 times"],
    ["a Parquet bomb in a dictionary", () => parquet("bomb-dictionary"), "2,000 times"],
    ["a Parquet bomb of repeated prefixes", () => parquet("bomb-prefixes"), "512 MiB"],
    ["deeply nested Parquet", () => parquet("bomb-depth"), "64 deep"],
  ])("%s is refused", async ([, path, cause]) => {
    expect(await refusal(path())).toContain(cause);
  });

  test("a JSON list that is larger than the heap is read to its end", async () => {
    const rows = Array.from({ length: 30_000 }, (_, index) => ({ prompt: `${index}`, completion: "x".repeat(4000) }));
    expect(await refusal(fileOf(JSON.stringify(rows)), "--advantage", "grpo")).toContain("In 30,000 of 30,000 groups");
  });
});
