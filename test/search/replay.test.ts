import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import fc from "fast-check";
import { parquetWriteBuffer } from "hyparquet-writer";
import { describe, expect, test } from "vitest";
import { INSTANCES, type Instance, poolOf } from "../../bench/search/instances.ts";
import { compare, learnedPolicies } from "../../cli/replay/compare.ts";
import { everyPair } from "../../cli/replay/fixed-pairs.ts";
import { seededRandom } from "../../cli/replay/random.ts";
import { readRecording } from "../../cli/replay/record.ts";
import { isSolvable, play, runFor, trialOf } from "../../cli/replay/trials.ts";
import { runCommand } from "../support/command.ts";
import { scratchFolder } from "../support/scratch.ts";

const costs = { draw: 1, verify: 10 };
const lines = (...rows: unknown[]) => rows.map((row) => `${JSON.stringify(row)}\n`).join("");

function saved(name: string, content: string | Uint8Array) {
  const path = join(scratchFolder(), name);
  writeFileSync(path, content);
  return path;
}

async function read(name: string, content: string | Uint8Array, flags = {}) {
  const warnings: string[] = [];
  const recording = await readRecording(
    saved(name, content),
    flags,
    (text) => warnings.push(text),
    new AbortController().signal,
  );
  return { ...recording, warnings };
}

describe("reading", () => {
  const PROMPTS = [
    [
      { score: 0.5, passed: false },
      { score: -2, passed: true },
    ],
    [
      { score: null, passed: true },
      { score: 3, passed: null },
    ],
  ];
  const ofPrompts = (rowOf: (scores: unknown[], passed: unknown[]) => unknown) =>
    lines(
      ...PROMPTS.map((each) =>
        rowOf(
          each.map(({ score }) => score),
          each.map(({ passed }) => passed),
        ),
      ),
    );
  const parquet = parquetWriteBuffer({
    columnData: [
      { name: "prompt_id", data: [1, 1, 2, 2], type: "INT32" },
      { name: "reward", data: [0.5, -2, null, 3], type: "DOUBLE" },
      { name: "ok", data: [false, true, true, null], type: "BOOLEAN" },
    ],
  });

  test.each([
    ["lists.jsonl", ofPrompts((scores, passed) => ({ scores, passed }))],
    ["lists.jsonl.gz", gzipSync(ofPrompts((rewards, correct) => ({ rewards, correct })))],
    ["wrapped.jsonl", ofPrompts((scores, score) => ({ score, pred_score: scores.map((each) => [each]) }))],
    [
      "steps.jsonl",
      ofPrompts((agg_scores, labels) => ({
        scores: [
          [1, 2],
          [3, 4],
        ],
        agg_scores,
        labels,
      })),
    ],
    ["models.jsonl", ofPrompts((scores, correct) => ({ rm_scores: { small: scores }, correct }))],
    ["objects.json", JSON.stringify(PROMPTS.map((candidates) => ({ candidates })))],
    ["apart.csv", "Prompt;Score;Passed\r\na;0.5;FALSE\r\nb;;TRUE\r\na ;-2;TRUE\r\nb;3;\r\n"],
    ["numbers.tsv", "id\treward\tis_correct\n1\t0.5\t0\n1\t-2.0\t1.0\n2\tnan\t1\n2\t3e0\t\n"],
    ["pandas.csv", 'scores,correct\n"[0.5, -2.0]","[False, True]"\n[nan  3.],[True None]\n'],
    ["rows.parquet", new Uint8Array(parquet)],
  ])("%s gives the same record", async (name, content) => {
    expect(await read(name, content)).toMatchObject({ prompts: PROMPTS, warnings: [] });
  });

  test("flags name the columns, and a guess among several is said aloud", async () => {
    const content = lines({ rm_scores: { a: [1.5], b: [2.5] }, correct: [true], mine: [0] });
    expect((await read("a.jsonl", content)).warnings).toEqual([expect.stringContaining('also be "rm_scores.b"')]);
    const named = await read("a.jsonl", content, { scores: "rm_scores.b", verdicts: "mine" });
    expect(named).toMatchObject({ prompts: [[{ score: 2.5, passed: false }]], warnings: [] });
  });

  test("equal completions of one prompt are repeats", async () => {
    const row = { completions: ["x", "y", "x"], correct: [true, true, true] };
    const { prompts } = await read("a.jsonl", lines(row, row));
    expect(prompts.map((each) => each.map(({ twin }) => twin))).toEqual([
      [0, 1, 0],
      [2, 3, 2],
    ]);
  });

  test.each([
    ["", {}, "no rows"],
    [lines({ scores: [1] }), {}, "Name it with --verdicts"],
    [lines({ score: 2, passed: true }), {}, "Name it with --group-by"],
    [lines({ scores: [2], passed: [true] }), { scores: "reward" }, '--scores names "reward"'],
    [
      lines({ scores: [2], passed: [true] }, { scores: [2], passed: [true, false] }),
      {},
      /Line 2: .* has 1 and .* has 2/,
    ],
    [lines({ scores: [[2, 3]], passed: [true] }), {}, /Line 1: "scores" holds \[2,3\]/],
    [lines({ scores: [2], passed: [0.7] }), {}, /Line 1: "passed" holds 0.7/],
    [`${lines({ scores: [2], passed: [true] })}{"scores": [\n`, {}, "Line 2"],
    ["id;score;passed\n1;0,5;true\n", {}, /"score" holds "0,5"/],
    ["id,score,passed\n1,2,true\n,2,true\n", {}, /"id" is empty/],
    [lines({ passed: Array(8193).fill(true) }), {}, "8,192 candidates"],
  ])("a faulty file is refused with its cause (%#)", async (content, flags, cause) => {
    await expect(read("rows", content, flags)).rejects.toThrow(cause);
  });
});

test("the counted fixed pairs are what the policy does when it is played", () => {
  const candidate = fc.record({ score: fc.option(fc.nat(3)), kind: fc.nat(6) });
  const prompts = fc.array(fc.array(candidate, { minLength: 1, maxLength: 8 }), { minLength: 1, maxLength: 4 });
  const property = fc.property(prompts, fc.boolean(), (made, early_stop) => {
    const recorded = made.map((each) => each.map(({ score, kind }) => ({ score, passed: kind < 2, twin: kind })));
    const trials = recorded.map((each) => trialOf(each, seededRandom(1)));
    const pairs = [...everyPair(trials, costs, early_stop)];
    expect(pairs.some(({ success }) => success === 1)).toBe(trials.some(isSolvable));
    for (const { draws, verifications, cost, success } of pairs) {
      const policy = { type: "fixed", draws, verifications, early_stop } as const;
      const runs = trials.map((trial) => runFor(trial, { policy, costs, budget: {} }));
      const solved = runs.filter((run, at) => play(run, trials[at] ?? []).some(({ passed }) => passed));
      expect(success).toBe(solved.length / trials.filter(isSolvable).length);
      expect(cost).toBeCloseTo(runs.reduce((sum, run) => sum + run.cost, 0) / runs.length);
    }
  });
  fc.assert(property, { seed: 8, numRuns: 500 });
});

test("learned is never fitted to the prompt that it is tried on", () => {
  const random = seededRandom(1);
  const prompts = Array.from({ length: 100 }, () => poolOf(INSTANCES[5] as Instance, 50, random));
  const changed = prompts.with(
    7,
    (prompts[7] ?? []).map(({ score }) => ({ score, passed: false })),
  );
  const [before, after] = [prompts, changed].map((each) => learnedPolicies(each, costs, seededRandom(2)).policies);
  expect(after?.[7]).toEqual(before?.[7]);
  expect(after?.[8]).not.toEqual(before?.[8]);
});

test("shuffles undo the order of a file", async () => {
  const prompt = [true, false, false, false].map((passed) => ({ score: null, passed }));
  const { policies } = await compare([prompt], { costs, target: 1, shuffles: 4000, seed: 0 });
  // The pass is as likely in each of four places.
  expect(policies[0]?.at_end.verified).toBeCloseTo(2.5, 1);
});

describe("the command", () => {
  // The ranker is right about the first prompt and puts the second's pass last. The third has none.
  const RECORD = lines(
    { scores: [3, 2, 1], passed: [true, false, false] },
    { scores: [3, 2, 1], passed: [false, false, true] },
    { scores: [3, 2, 1], passed: [false, false, false] },
  );
  const replay = (path: string, ...flags: string[]) =>
    runCommand(["search", "replay", path, "--shuffles", "20", ...flags]);

  test.each([
    [[], 3 + (100 * 7) / 3],
    [["--solvable"], 3 + 100 * 2],
  ])("prints JSON with %j", async (flags, cost) => {
    const { stdout } = await replay(saved("a.jsonl", RECORD), "--json", "--verify-cost", "100", ...flags);
    const { solvable, policies } = JSON.parse(stdout);
    expect(solvable).toBe(2);
    expect(policies[0]).toMatchObject({ name: "balanced", at_end: { success: 1, cost: expect.closeTo(cost) } });
  });

  test("prints a table and a plot, and writes a page in which the file's name stays text", async () => {
    const out = join(scratchFolder(), "plot.html");
    const { status, stdout } = await replay(saved("<img src=x>.jsonl", RECORD), "--out", out);
    expect(status).toBe(0);
    expect(stdout).toMatch(/^fixed, no early stop +33 +100\.0% +3 +3 +draw 3, verify 3 +33$/m);
    expect(stdout).toMatch(/^100% \|.*x$/m);
    const page = readFileSync(out, "utf8");
    expect(page).toContain("<polyline");
    expect(page).toContain("&lt;img src=x>");
    expect(page).not.toMatch(/<(img|script|link)/);
  });

  test.each([
    [lines({ scores: [2], passed: [false] }), [], "No candidate"],
    [RECORD, ["--target", "95"], "such as 0.95"],
    [RECORD, ["--draw-cost", "0"], "--draw-cost"],
    [RECORD, ["--shuffles", "9999999"], "or fewer"],
    [RECORD, ["--out", "plot.png"], ".html"],
  ])("refuses what cannot be compared (%#)", async (content, flags, cause) => {
    const { status, stdout, stderr } = await replay(saved("a.jsonl", content), ...flags);
    expect([status, stdout]).toEqual([1, ""]);
    expect(stderr).toContain(cause);
  });
});
