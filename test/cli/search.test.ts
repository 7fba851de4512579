import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { readPrompts } from "../../cli/searches/prompt-file.ts";
import { isolated, jsonLines, runCommand, startCommand, startProcess } from "../support/command.ts";
import { startFakeEndpoints } from "../support/fake-endpoint.ts";
import { KEY, startPlatform } from "../support/platform.ts";
import { fileOf } from "../support/rows.ts";
import { scratchFolder } from "../support/scratch.ts";
import { withSearches } from "../support/searches.ts";

const platform = await startPlatform({ args: ["--allow-private-endpoints"] });
const endpoints = await startFakeEndpoints();
const api = withSearches(platform.url, KEY);
const env = isolated({ REWARDLINE_URL: platform.url, REWARDLINE_API_KEY: KEY });
const run = (...args: string[]) => runCommand(args, env);

const COSTS = ["--draw-cost", "1", "--verify-cost", "10"];
const one = (...candidates: string[]) => [
  ...["search", "--prompt", "17 * 3?", "--reference", "51", "--verifier", "text"],
  ...candidates.flatMap((candidate) => ["--candidate", candidate]),
];

test("one prompt gives a trace, the search as JSON, and the status 0 for a pass", async () => {
  const { status, stdout, stderr } = await run(...one("41\u001b[2J", "51"), ...COSTS);
  expect([status, JSON.parse(stdout)]).toMatchObject([0, { best: { index: 1, passed: true }, cost: 22 }]);
  expect(stderr).toMatch(/draw +0 .*41\uFFFD\[2J\n.*draw +1 .*\n.* 12 +fail +0 .*\n.* 22 +PASS +1 .*\nfound: 2 draws/);
});

test("with no pass the status is 2, and the table marks its best as unverified", async () => {
  const args = [...one("41", "a\n\u001b[2Jb"), "--max-verifications", "1", "--table", "--no-trace"];
  const { status, stdout, stderr } = await run(...args);
  expect([status, stdout]).toEqual([2, "Best: #1 (unverified)\n  a\n  \uFFFD[2Jb\n"]);
  expect(stderr).toContain("budget_reached (max_verifications)");
  expect(stderr).not.toContain("fail");
});

test("without costs, --max-cost is in whole units of money", async () => {
  // A check costs 2 micro-units, so this pays for two.
  const { stdout } = await run(...one("1", "2", "3", "51"), "--max-cost", "0.000005");
  expect(JSON.parse(stdout)).toMatchObject({ budget: { max_cost: 5 }, verified: 2, status: "budget_reached" });
});

test("a file and its stored dataset give the same line for each prompt, under one budget", async () => {
  const [file, out] = ["examples/candidates.jsonl", join(scratchFolder(), "found.jsonl")];
  const options = ["--verifier", "math", ...COSTS, "--max-cost", "120"];
  const local = await run("search", file, ...options);
  const stored = await run("search", (await api.upload(readFileSync(file))).id, ...options, "--out", out);
  expect([local.status, stored.status, readFileSync(out, "utf8")]).toEqual([0, 0, local.stdout]);
  const [lines, rows] = [jsonLines(local.stdout), jsonLines(readFileSync(file, "utf8"))];
  expect(lines.map(({ id }) => id)).toEqual(rows.map(({ id }) => id));
  expect(lines.reduce((sum, { cost }) => sum + cost, 0)).toBeLessThanOrEqual(120);
  const passes = lines.filter(({ best }) => best?.passed);
  expect(new Set(passes.map(({ index, best }) => rows[index].labels[best.index]))).toEqual(new Set([true]));
});

test("bare prompts go to a generator, which never sees a reference", async () => {
  const generator = await endpoints.add(platform, ({ asked }) => asked.toUpperCase(), { model: "m" });
  const file = fileOf([
    { question: "yes", answer: "YES" },
    { question: "no", answer: "hidden" },
  ]);
  const options = ["--generator", generator.name, "--verifier", "text", ...COSTS, "--table"];
  const { stdout } = await run("search", file, ...options, "--prompt-budget", '{"max_draws": 2}');
  expect(stdout).toMatch(/0: yes +found .* #0 passed +YES\n1: no +budget_reached +2 .* #0 failed +NO\n$/);
  expect(generator.received.filter(({ body }) => body.includes("hidden"))).toEqual([]);
});

test("Ctrl-C cancels the search, and prints what it had found", async () => {
  const verifier = await endpoints.add(platform, ({ json }) =>
    json.completion === "slow" ? undefined : { score: Number(json.completion === "right") },
  );
  const file = fileOf([
    { prompt: "Easy.", completions: ["right"] },
    { prompt: "Hard.", completions: ["wrong", "slow"] },
  ]);
  const scorer = JSON.stringify({ type: "remote", endpoint: verifier.name });
  const command = startCommand(["search", file, "--verifier", scorer, "--pass-threshold", "1"], env);
  await command.printed(/PASS/, "stderr");
  const { status, stdout } = await command.stop("SIGINT");
  expect([status, jsonLines(stdout)]).toMatchObject([130, [{ best: { passed: true } }, { status: "cancelled" }]]);
  expect((await api.ok("/v1/searches?limit=1")).searches[0].status).toBe("cancelled");
});

test("a search is detached, followed, listed, cancelled and deleted", async () => {
  const id = (await run(...one("41", "51"), "--detach")).stdout.trim();
  const shown = await run("searches", "show", id, "--trace", "--follow", "--table");
  expect([shown.stdout, shown.stderr]).toEqual(["Best: #1 (passed)\n  51\n", expect.stringContaining("PASS")]);
  expect((await run("searches", "list", "--limit", "1")).stdout).toMatch(new RegExp(`${id} +found .*17 \\* 3\\?`));
  const waiting = await api.start({ verifier: "text", reference: "a", budget: { max_draws: 1 } });
  expect(JSON.parse((await run("searches", "cancel", waiting.id, "--json")).stdout).status).toBe("cancelled");
  await run("searches", "delete", id);
  expect((await api.call(`/v1/searches/${id}`)).status).toBe(404);
});

test("replay has its own options, though search has some of the same names", async () => {
  const { stdout } = await run(
    "search",
    "replay",
    "examples/recorded.jsonl",
    "--shuffles=2",
    "--draw-cost=3",
    "--json",
  );
  expect(JSON.parse(stdout).costs).toEqual({ draw: 3, verify: 10 });
  const stray = await run("search", "--draw-cost=3", "replay", "examples/recorded.jsonl");
  expect([stray.status, stray.stderr]).toEqual([1, expect.stringContaining('--draw-cost is before "replay"')]);
});

test.for([
  [["search", "--verifier", "math"], "Name a file of prompts, or give --prompt."],
  [one(), "give either --generator or each --candidate"],
  [[...one("a"), "--draw-cost", "1"], "Give both --draw-cost and --verify-cost"],
  [[...one("a"), "--policy", "greedy"], "balanced"],
  [["search", "examples/candidates.jsonl", "--reference", "1"], "in place of a file"],
])("%j is refused", async ([args, message]) => {
  const { status, stderr } = await run(...(args as string[]));
  expect([status, stderr]).toEqual([1, expect.stringContaining(message as string)]);
});

test("the example runs its loop, here with a tiny ranker", async () => {
  const args = ["examples/search/main.mjs", join(process.cwd(), "test/fixtures/checkpoints/llama")];
  const { status, stdout, stderr } = await startProcess(process.execPath, args, env).ended;
  expect([status, stderr]).toEqual([0, ""]);
  expect(stdout).toMatch(/^found after .*\\boxed\{84\}\.$/m);
});

describe("a file's prompts", () => {
  const read = (path: string, hasGenerator = true, mapping = undefined) =>
    readPrompts(path, mapping, hasGenerator, new AbortController().signal);
  const user = (content: string) => [{ role: "user", content }];

  test("are read from CSV, conversations and verl's rows, with no completions", async () => {
    const csv = join(scratchFolder(), "prompts.csv");
    writeFileSync(csv, "\uFEFFProblem;Answer\r\n1 + 1?;2\r\n");
    expect(await read(csv)).toEqual([{ prompt: "1 + 1?", reference: "2" }]);
    expect(await read(fileOf([{ messages: user("Hi") }]))).toEqual([{ prompt: user("Hi") }]);
    const verl = { prompt: user("1 + 1?"), data_source: "sums", reward_model: { ground_truth: "2" } };
    expect(await read(fileOf([verl]))).toEqual([
      { prompt: verl.prompt, reference: "2", metadata: { data_source: "sums" } },
    ]);
  });

  test("leave out a conversation's answer when there is a generator", async () => {
    const messages = [...user("Hi"), { role: "assistant", content: "Hello" }];
    expect(await read(fileOf([{ messages }]))).toMatchObject([{ prompt: user("Hi") }]);
  });

  test("gather adjacent rows of one prompt as its candidates", async () => {
    const rows = ["a", "b"].map((completion) => ({ prompt: "p", completion }));
    expect(await read(fileOf(rows), false)).toEqual([{ prompt: "p", candidates: ["a", "b"] }]);
  });

  test("are left to a dataset when their candidates do not fit a request", async () => {
    const rows = ["a", "b", "c"].map((prompt) => ({ prompt, completion: "x".repeat(6_000_000) }));
    expect(await read(fileOf(rows), false)).toBeUndefined();
  });

  test("are refused with the cause", async () => {
    await expect(read(fileOf([{ prompt: "p" }]), false)).rejects.toThrow("has prompts and no candidates");
    await expect(read(fileOf('{"prompt": "p"}\n{"prompt": \n'))).rejects.toThrow(/nothing was searched\. Line 2/);
    await expect(read(fileOf([{ text: "p" }]))).rejects.toThrow("--map prompt=COLUMN");
    await expect(read(fileOf(""))).rejects.toThrow("has no rows");
    await expect(read("absent.jsonl")).rejects.toThrow("There is no file");
  });
});
