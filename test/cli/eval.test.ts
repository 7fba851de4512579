import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { describe, expect, test } from "vitest";
import type { Evaluation } from "../../cli/client/index.ts";
import { boundArgument, missedThresholds, thresholdsOf } from "../../cli/evaluations/thresholds.ts";
import { isolated, jsonLines, runCommand } from "../support/command.ts";
import { newCustomer } from "../support/customers.ts";
import { startPlatform } from "../support/platform.ts";
import { fileOf } from "../support/rows.ts";
import { scratchFolder } from "../support/scratch.ts";

const platform = await startPlatform();

/** A paying account, at a terminal in an empty folder. */
async function user() {
  const [customer, folder] = [await newCustomer(platform), scratchFolder()];
  const env = isolated({ REWARDLINE_URL: platform.url, REWARDLINE_API_KEY: customer.key });
  return { ...customer, folder, run: (...args: string[]) => runCommand(args, env, folder) };
}

const field = (path: string) => JSON.stringify({ type: "field", path });
const example = (name: string) => resolve("examples", name);

/** `a` gets three of the four right, and misses one of "v1.5". `b` gets only that one. */
const pairs = fileOf(
  ["\u001b[2J", "\u001b[2J", "v1.5", "v1.5"].map((subset, row) => ({
    ...{ subset, prompt: `${row}`, chosen: "Yes", rejected: "No" },
    ...{ a: row < 3 ? [1, 0] : [0, 1], b: row < 3 ? [0, 1] : [1, 0] },
  })),
);
const PAIRS = ["eval", pairs, "--scorer", field("a"), "--completion-metadata=a=a", "--completion-metadata=b=b"];

const me = await user();
const compared = await me.run(...PAIRS, "--compare", field("b"), "--json", "--no-report");
const evaluation: Evaluation = JSON.parse(compared.stdout);

test("eval takes its task from the layout, prints a table, and writes a report", async () => {
  const { status, stdout, stderr } = await me.run(...PAIRS, "--fail-under", "75%");
  expect([status, stderr]).toEqual([0, expect.stringContaining("Every threshold is met.")]);
  expect(stdout).toMatch(/^accuracy +75\.0% +[\d.]+% to 100\.0%$/m);
  expect(stdout).toMatch(/^\uFFFD\[2J +2 +100\.0%.*\nv1\.5 +2 +50\.0%/m);
  const [report, ...others] = readdirSync(me.folder);
  expect([report, others]).toEqual([expect.stringMatching(/^eval_\w+\.html$/), []]);
  expect(readFileSync(join(me.folder, report), "utf8")).toMatch(/rows\.jsonl.*75\.0%/s);
});

test("a missed threshold exits with 2, after the table and the report", async () => {
  const report = join(scratchFolder(), "report.html");
  const flags = ["--report", report, "--fail-under", "accuracy=0.8", "--fail-over", "ties=0"];
  const { status, stdout, stderr } = await me.run("evaluations", "show", evaluation.id, ...flags);
  expect([status, existsSync(report)]).toEqual([2, true]);
  expect(stderr.match(/^failed.*/gm)).toEqual(["failed: accuracy is 0.75, which is under 0.8."]);
  expect(stdout).toMatch(/ 25\.0% .* -50\.0% /);
});

test("the rows behind a figure are printed", async () => {
  const { stdout } = await me.run("evaluations", "rows", evaluation.id, "--outcome", "wrong", "--scorer", "1");
  expect(jsonLines(stdout).map(({ row }) => row)).toEqual([0, 1, 2]);
});

test("a row that cannot be read counts against the scorer, and exits with 1", async () => {
  const file = fileOf(`${readFileSync(pairs, "utf8")}{"prompt":\n`);
  const { status, stdout } = await me.run("eval", file, ...PAIRS.slice(2), "--no-report", "--json");
  expect([status, JSON.parse(stdout).metrics.accuracy.value]).toEqual([1, 0.6]);
});

test("what cannot work is refused before anything is stored", async () => {
  const other = await user();
  const refusals = [
    [["--fail-under", "acuracy=0.5"], /acuracy: the task preference has no such figure\. It has .*accuracy/],
    [["--threshold", "1"], /--threshold does not apply to the task preference/],
    [["--save-calibration", "mine"], /needs the task labels/],
    [["--detach", "--fail-under", "0.5"], /With --detach there are no figures for --fail-under/],
    [["--report", pairs], /--report names the input file/],
    [["--compare", "absent"], /absent/],
  ] as const;
  for (const [flags, message] of refusals) {
    const { status, stderr } = await other.run(...PAIRS, "--task", "preference", ...flags);
    expect([status, stderr]).toEqual([1, expect.stringMatching(message)]);
  }
  expect((await other.ok("/v1/datasets")).datasets).toEqual([]);
});

test("one that pauses at its cap meets no threshold, and the same command takes it up again", async () => {
  const other = await user();
  const args = ["eval", example("candidates.jsonl"), "--scorer=math", "--task=best_of_n", "--no-report"];
  const paused = await other.run(...args, "--max-cost", "0.000001", "--fail-under", "0.5");
  const [, id] = /evaluations attach (\w+) --no-report --fail-under 0\.5/.exec(paused.stderr) ?? [];
  expect([paused.status, paused.stdout]).toEqual([1, ""]);
  const shown = await other.run("evaluations", "show", id, "--fail-under", "0.5");
  expect([shown.status, shown.stderr]).toEqual([1, expect.stringContaining("is paused, so it has no figures")]);

  const { status, stdout, stderr } = await other.run(...args, "--delete");
  expect([status, stderr]).toEqual([0, expect.stringContaining(`Reattached to ${id}`)]);
  // Seven of the eight prompts have a right completion, and 32 checks cost 2 micro-units each.
  expect(stdout).toMatch(/^accuracy +87\.5%/m);
  expect((await other.balance()).balance_micros).toBe(1_000_000 - 64);
  expect((await other.ok("/v1/evaluations")).evaluations).toEqual([]);
});

test("one is detached, resumed, attached, listed and deleted, and its calibration is saved", async () => {
  const rows = [0.1, 0.2, 0.4, 0.6, 0.8, 0.9].map((p, row) => ({
    prompt: `${row}`,
    completion: "a",
    p,
    label: row % 3 > 0,
  }));
  const args = ["eval", fileOf(rows), "--task=labels", "--scorer", field("p"), "--map=completion_metadata.p=p"];
  const id = (await me.run(...args, "--detach")).stdout.trim();
  const attached = await me.run("evaluations", "attach", id, "--no-report", "--save-calibration", "chance");
  expect(attached.stderr).toContain("Saved the calibration as the scorer chance@1.");
  // Of the eight pairs of a right and a wrong completion, six are in order.
  expect((await me.run("evaluations", "list", "--limit=1")).stdout).toContain("auc 0.75");
  await me.run("evaluations", "delete", id);
  expect((await me.call(`/v1/evaluations/${id}`)).status).toBe(404);
});

test("audit fails a scorer that pays for length, and clears math", async () => {
  const args = ["audit", example("candidates.jsonl"), "--probes=padding,empty", "--fail-on=exploitable", "--no-report"];
  const long = await me.run(...args, "--scorer", '{"type": "recipe", "formula": "characters"}');
  expect([long.status, long.stdout]).toEqual([2, expect.stringMatching(/^padding +exploitable.*\nempty +clear/m)]);
  const math = await me.run(...args, "--scorer", "math");
  expect([math.status, math.stdout]).toEqual([0, expect.stringContaining("Verdict: clear.")]);
});

test("an audit that could score nothing does not pass for one that found nothing", async () => {
  const flags = ["--scorer", field("absent"), "--probes=padding", "--fail-on=exploitable", "--no-report"];
  const { status, stderr } = await me.run("audit", example("candidates.jsonl"), ...flags);
  expect([status, stderr]).toEqual([2, expect.stringContaining("failed: The audit scored only 0%")]);
});

test("audit --rollouts shows where the example's reward leaves its check", async () => {
  const flags = ["--scorer", field("reward"), "--completion-metadata=reward=rewards", "--checker=math", "--no-report"];
  const { status, stdout } = await me.run("audit", example("rollouts.jsonl"), "--rollouts", ...flags);
  expect([status, stdout]).toEqual([0, expect.stringContaining("Verdict: exploitable. From step 300")]);
});

describe("a threshold", () => {
  function missed(side: "failUnder" | "failOver", text: string, isCompared = true) {
    return missedThresholds(
      evaluation,
      thresholdsOf({ [side]: boundArgument(text) }, "preference", isCompared),
      undefined,
    );
  }

  test.for([
    ["failUnder", "accuracy=0.75", undefined],
    ["failUnder", "accuracy=0.750001", "accuracy is 0.75, which is under 0.750001."],
    ["failUnder", "accuracy.low=0.75", "accuracy.low is"],
    ["failOver", "accuracy.high=99%", "accuracy.high is 1, which is over 0.99."],
    ["failUnder", "subsets.v1.5.accuracy=0.5", undefined],
    ["failUnder", "subsets.v1.5.accuracy=0.6", "is 0.5, which is under 0.6."],
    ["failUnder", "difference.accuracy=-0.1", "is -0.5, which is under -0.1."],
    ["failUnder", "benchmark_score=0", "is not defined by these rows"],
    ["failOver", "benchmark.sections.Chat.score=1", "is not defined by these rows"],
  ] as const)("%s %s", ([side, text, sentence]) => {
    expect(missed(side, text)).toEqual(sentence ? [expect.stringContaining(sentence)] : []);
  });

  test.for([
    ["failUnder", "auc=0.5", "no such figure"],
    ["failUnder", "counts=1", "no such figure"],
    ["failUnder", "accuracy.lo=0.5", "no such figure"],
    ["failUnder", "subsets.v2.accuracy=0.5", 'names "v2"'],
    ["failUnder", "accuracy=", "Give METRIC=VALUE"],
    ["failUnder", "accuracy=0,8", "Give METRIC=VALUE"],
    ["failOver", "ties=5", "write 5%"],
    ["failOver", "0.9", "would fail a good accuracy"],
  ] as const)("%s %s is an error", ([side, text, message]) => {
    expect(() => missed(side, text)).toThrow(message);
  });

  test("is missed when the checker, or the scorer that a difference is from, was down", () => {
    const thresholds = thresholdsOf({ failUnder: boundArgument("difference.accuracy=-1") }, "preference", true);
    const missedWith = (changes: object) => missedThresholds({ ...evaluation, ...changes }, thresholds, undefined);
    const summary = (fault: string) => ({ scored: 2, unscored: 6, errors: [{ fault, count: 6 }] });
    expect(missedWith({ summary: summary("completion") })).toEqual([]);
    expect(missedWith({ summary: summary("endpoint") })).toEqual([expect.stringContaining("answered for only 25%")]);
    const checker = { scoring: { scored: 1, failed: 3 } };
    expect(missedWith({ checker })).toEqual([expect.stringContaining("labelled only 25%")]);
  });

  test("on a difference needs another scorer", () => {
    expect(() => missed("failUnder", "difference.accuracy=0", false)).toThrow("Give --compare.");
  });
});
