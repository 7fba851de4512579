import { expect, test, vi } from "vitest";
import { runCommand } from "../support/command.ts";
import { startPlatform } from "../support/platform.ts";
import { descendants, stillRunning } from "../support/processes.ts";

const platform = await startPlatform({ args: ["--threads", "2"] });
const processes = () => descendants(platform.pid, "verifiers/main.js");
const ENDLESS = "WITH RECURSIVE n(x) AS (SELECT 1 UNION ALL SELECT x + 1 FROM n) SELECT max(x) FROM n";
const query = (completions: string[], gold = "SELECT 1") => [
  { prompt: "", completions, reference: { query: gold, schema: "CREATE TABLE t(a)" } },
];

async function scoresOf(scorer: unknown, completions: unknown[], reference: unknown = "Paris", prompt: unknown = "") {
  return (await platform.score(scorer, [{ prompt, completions, reference }])).groups[0].results.map(
    ({ score }) => score,
  );
}

test("reasoning is not the answer, and reasoning that never closes has none", async () => {
  const contains = { type: "text", match: "contains" };
  const without = [
    "<think>Paris</think>Rome",
    "<think>Paris",
    "Paris <think>or",
    "Paris</think>Rome",
    "<|channel|>analysis<|message|>Paris",
    'Paris</think>"Rome"',
    "[THINK]Paris[/THINK]Rome",
    [{ role: "assistant", content: "Rome", reasoning_content: "Paris" }],
  ];
  expect(await scoresOf(contains, without)).toEqual(without.map(() => 0));
  expect(
    await scoresOf(contains, ["<think>Rome</think>Paris", 'Paris, with no "<think>" tag', '<think>"a"</think>"Paris"']),
  ).toEqual([1, 1, 1]);
  expect(
    await scoresOf(contains, ['{"city": "Paris", "note": "no <think> tags"}', "```\nParis # after </think>\n```"]),
  ).toEqual([1, 1]);
  for (const prompt of ["Where? <think>\n", [{ role: "assistant", content: "<think>" }]]) {
    expect(await scoresOf("text", ["Paris", "Rome</think>Paris<|im_end|><|endoftext|><pad>"], "Paris", prompt)).toEqual(
      [0, 1],
    );
  }
});

test("a lone surrogate is the same in the answer and in the reference", async () => {
  expect(await scoresOf("text", ["a\ud800b"], "a\ud800b")).toEqual([1]);
});

test("a tool's output is not the answer", async () => {
  const said = (own: string, tool: unknown) => [
    { role: "assistant", content: own },
    { role: "tool", content: tool },
  ];
  const completions = [
    said("Rome", "Paris"),
    said("Paris", [{ type: "image_url" }]),
    [{ role: "tool", content: "Paris" }],
  ];
  expect(await scoresOf("text", completions)).toEqual([0, 1, null]);
});

test("a vote scores each answer by its share of the group", async () => {
  const completions = ["\\boxed{7}", "\\boxed{1/2}", "\\boxed{0.5}", "I give up."];
  const { groups } = await platform.score({ type: "math", vote: true }, [{ prompt: "", completions }]);
  expect(groups[0].results).toMatchObject([
    { score: 0.25, passed: false, details: { class: 0, votes: 1 } },
    { score: 0.5, passed: true, details: { class: 1, votes: 2 } },
    { score: 0.5, passed: true, details: { class: 1 } },
    { score: 0, passed: false, details: { class: null } },
  ]);
});

test("field reads a number, and a missing one is no reward", async () => {
  const completions = [1, 0.5, true, "2e0", "high", null, [1]].map((value) => ({
    text: "",
    metadata: { env: { rewards: [value] } },
  }));
  expect(await scoresOf({ type: "field", path: "env.rewards[0]" }, [...completions, "text"])).toEqual([
    1,
    0.5,
    1,
    2,
    null,
    null,
    null,
    null,
  ]);
  expect(await scoresOf({ type: "field", path: "constructor.length" }, completions.slice(0, 1))).toEqual([null]);
  expect((await platform.refusal("field")).message).toContain("path");
});

test("the fingerprint follows the options, and not their spelling", async () => {
  const scorers = [
    "math",
    { timeout_ms: 5000, strict: false, type: "math", vote: null },
    { type: "math", strict: true },
    "text",
  ];
  const [plain, ...others] = await Promise.all(
    scorers.map(async (scorer) => (await platform.score(scorer, [])).scorer.fingerprint),
  );
  expect(others.map((other) => other === plain)).toEqual([true, false, false]);
  expect((await platform.refusal("text", [], { expect_fingerprint: plain })).status).toBe(409);
  expect(await platform.refusal({ type: "math", strct: true })).toMatchObject({ status: 400, param: "scorer.strct" });
});

test("results keep their order across processes", async () => {
  const groups = [1, 300, 2, 77].map((size, group) => ({
    prompt: "",
    reference: `${group}-1`,
    completions: Array.from({ length: size }, (_, index) => `${group}-${index % 7}`),
  }));
  const scored = (await platform.score("text", groups)).groups.map(({ results }) =>
    results.map(({ passed }) => passed),
  );
  expect(scored).toEqual(groups.map(({ completions, reference }) => completions.map((each) => each === reference)));
});

test("an overrun scores 0 if the answer caused it, and is null if the reference did", async () => {
  const { groups } = await platform.score({ type: "sql", timeout_ms: 200 }, [
    ...query(["SELECT 1", ENDLESS, "SELECT 1"]),
    ...query(["SELECT 1"], ENDLESS),
  ]);
  expect(groups.map(({ results }) => results)).toMatchObject([
    [{ score: 1 }, { score: 0, error: null }, { score: 1 }],
    [{ score: null, error: { code: "invalid_reference" } }],
  ]);
});

test("time spent waiting for a core is not charged", async () => {
  const frozen = processes();
  for (const pid of frozen) process.kill(pid, "SIGSTOP");
  const scored = scoresOf({ type: "text", timeout_ms: 200 }, ["Paris"]);
  setTimeout(() => frozen.map((pid) => process.kill(pid, "SIGCONT")), 2500);
  expect(await scored).toEqual([1]);
});

test("a verifier that is killed never yields a 0, and others are served meanwhile", async () => {
  let isDone = false;
  const scored = platform
    .score({ type: "sql", timeout_ms: 60_000 }, query([ENDLESS, ENDLESS]))
    .finally(() => (isDone = true));
  expect(await scoresOf("text", ["Paris"])).toEqual([1]);
  expect(isDone).toBe(false);
  await vi.waitFor(
    () => {
      for (const pid of processes()) process.kill(pid, "SIGKILL");
      expect(isDone).toBe(true);
    },
    { timeout: 50_000, interval: 500 },
  );
  const failed = { score: null, error: { code: "verifier_failed", fault: "platform" } };
  expect((await scored).groups[0].results).toMatchObject([failed, failed]);
  expect(await scoresOf("text", ["Paris"])).toEqual([1]);
});

test("the example is scored with no model, and no process outlives its platform", async () => {
  const { stdout } = await runCommand(["score", "examples/math.jsonl", "--scorer", "math", "--data", platform.data], {
    ...platform.env,
    REWARDLINE_API_KEY: "operator-key-for-tests",
  });
  expect([...stdout.matchAll(/"score":(\w+)/g)].map(([, score]) => +score)).toEqual([1, 1, 0, 0, 1, 0]);
  const pids = processes();
  await platform.stop("SIGKILL");
  await vi.waitFor(() => expect(stillRunning(pids)).toEqual([]), { timeout: 30_000 });
});
