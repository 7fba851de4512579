import { renameSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { checkpoint, model } from "../support/checkpoints.ts";
import { isolated, jsonLines, runCommand } from "../support/command.ts";
import { account, dataFolderWith } from "../support/database.ts";
import { startFakeHub } from "../support/fake-hub.ts";
import { KEY, startPlatform } from "../support/platform.ts";
import { filesIn, scratchFolder } from "../support/scratch.ts";

const hub = await startFakeHub();
afterAll(() => hub.close());
hub.publish("org/policy", checkpoint("llama"));
const options = { data: await dataFolderWith(...account("customer")), env: isolated({ HF_ENDPOINT: hub.url }) };
let platform = await startPlatform(options);
const recipe = (formula: string, components = {}, more = {}) => ({ type: "recipe", formula, components, ...more });
const group = (completions: unknown[], more = {}) => ({ prompt: "Where?", reference: "Paris", completions, ...more });
const resultsOf = async (scorer: unknown, completions: unknown[], rest = {}) =>
  (await platform.score(scorer, [group(completions)], rest)).groups[0].results;
const command = (...args: string[]) =>
  runCommand(args, isolated({ REWARDLINE_URL: platform.url, REWARDLINE_API_KEY: KEY }));

test("a failed gate costs no model time, and changes no other score", async () => {
  const quality = model("llama");
  const gated = await platform.score(recipe("ok > 0 ? quality : -9", { ok: "text", quality }), [
    group(["Rome", "Paris", "Oslo", "paris"]),
  ]);
  const direct = await platform.score(quality, [group(["Paris", "paris"])]);
  const [first, second] = direct.groups[0].results.map(({ score }) => score);
  expect(gated.groups[0].results.map(({ score }) => score)).toEqual([-9, first, -9, second]);
  expect(gated.groups[0].results.slice(0, 2).map(({ components }) => components)).toEqual([
    { ok: 0, quality: null },
    { ok: 1, quality: first },
  ]);
  expect(gated.usage.input_tokens).toBe(direct.usage.input_tokens);
  expect(gated.scorer.parts.quality).toEqual(direct.scorer);
});

test("a failed component makes the score null, unless there is a fallback", async () => {
  const components = { quality: model("llama", { max_tokens: 8 }) };
  const [failed] = await resultsOf(recipe("quality", components), ["Paris"]);
  expect(failed).toMatchObject({
    score: null,
    error: { code: "input_too_long", message: expect.stringMatching(/^quality: /) },
  });
  expect(await resultsOf(recipe("quality ?? -1", components), ["Paris"])).toMatchObject([
    { score: -1, error: null, details: { errors: { quality: { code: "input_too_long" } } } },
  ]);
});

test("a component that reads its group gets all of it, also behind a gate", async () => {
  const scorer = recipe("characters > 4 ? votes : 0", { votes: { type: "text", vote: true } });
  const answer = await platform.score(scorer, [group(["Paris", "Rome", "Rome", "Oslo"])]);
  expect(answer.groups[0].results.map(({ score }) => score)).toEqual([0.25, 0, 0, 0]);
  expect(answer.scorer.needs_whole_groups).toBe(true);
  expect((await platform.score(recipe("1"), [])).scorer.needs_whole_groups).toBeUndefined();
});

test("tokens are the trainer's count or the tokenizer's, whose weights are never fetched", async () => {
  const text = "The tide comes in twice a day.";
  const sample = { prompt: "", completion: text };
  const { passages } = (
    await platform.call("/v1/models/inspect", { scorer: model("llama", { format: "raw" }), sample })
  ).body;
  const scorer = recipe("tokens", {}, { tokenizer: "org/policy" });
  const asCustomer = () => platform.call("/v1/score", { scorer, groups: [group([text])] }, { key: "customer" });
  expect((await asCustomer()).status).toBe(403);
  expect(await resultsOf(scorer, [text, { text, token_count: 99 }])).toMatchObject([
    { score: passages[0].tokens.length },
    { score: 99 },
  ]);
  expect(JSON.stringify(hub.requests)).not.toContain("safetensors");
  expect((await asCustomer()).body.groups[0].results[0].score).toBe(passages[0].tokens.length);
  expect((await resultsOf(recipe("tokens"), [text]))[0]).toMatchObject({
    score: null,
    error: { message: expect.stringContaining("token_count") },
  });
});

test("a tokenizer that the cache has lost is fetched again, for the operator only", async () => {
  const own = { data: await dataFolderWith(...account("customer")), env: isolated({ HF_ENDPOINT: hub.url }) };
  const request = { scorer: recipe("tokens", {}, { tokenizer: "org/policy" }), groups: [group(["Twice a day."])] };
  const first = await startPlatform(own);
  const { groups } = await first.score(request.scorer, request.groups);
  await first.stop();
  const [lost] = filesIn(own.env.HF_HOME).filter((path) => path.endsWith("tokenizer.json"));
  renameSync(join(own.env.HF_HOME, lost), join(own.env.HF_HOME, dirname(lost), "config.json"));

  const second = await startPlatform(own);
  const asCustomer = async () => (await second.call("/v1/score", request, { key: "customer" })).body;
  expect((await asCustomer()).error.message).toContain("no longer on the worker");
  expect((await second.score(request.scorer, request.groups)).groups).toEqual(groups);
  expect((await asCustomer()).groups).toEqual(groups);
  await second.stop();
});

const nested = (levels: number) => (levels === 0 ? "text" : recipe("inner", { inner: nested(levels - 1) }));
test.for<[unknown, number, string]>([
  [recipe("a +", { a: "org/absent" }), 400, "scorer.formula"],
  [recipe("params.step"), 400, "params.step"],
  [recipe("a", { a: "absent" }), 400, "scorer.components.a"],
  [recipe("1", { "a b": "text" }), 400, "scorer.components"],
  [recipe("1", Object.fromEntries(Array.from({ length: 33 }, (_, n) => [`c${n}`, "text"]))), 400, "scorer.components"],
  [recipe("a", { a: "text" }, { references: { b: "x" } }), 400, "scorer.references.b"],
  [{ type: "recipe", preset: "constructor" }, 400, "scorer.preset"],
  [nested(5), 413, `scorer${".components.inner".repeat(4)}`],
])("mistake %# is refused before anything runs", async ([scorer, status, param]) => {
  hub.requests.length = 0;
  expect(await platform.refusal(scorer)).toMatchObject({ status, param });
  expect(hub.requests).toEqual([]);
});

test("the fingerprint follows every part, and not the request's params", async () => {
  const base = recipe("params.x * a", { a: "text" }, { params: { x: 1 } });
  const fingerprint = async (scorer: object, rest = {}) => (await platform.score(scorer, [], rest)).scorer.fingerprint;
  const changed = [{ formula: "a" }, { params: { x: 2 } }, { components: { a: { type: "text", match: "f1" } } }];
  const all = await Promise.all(
    [base, ...changed.map((change) => ({ ...base, ...change }))].map((scorer) => fingerprint(scorer)),
  );
  expect(new Set(all).size).toBe(4);
  expect(await fingerprint({ ...base, about: "A note." }, { params: { x: 3 } })).toBe(all[0]);
  expect((await platform.refusal(base, [], { expect_fingerprint: all[1] })).status).toBe(409);
  expect((await resultsOf(nested(4), ["Paris"]))[0].score).toBe(1);
});

test("a switch keeps the order of groups, and one with no case fails alone", async () => {
  const scorer = { type: "switch", on: "metadata.source", cases: { 7: "text", lengths: recipe("characters") } };
  const { groups } = await platform.score(
    scorer,
    ["lengths", 7, "constructor", undefined, "lengths"].map((source) => group(["Paris"], { metadata: { source } })),
  );
  expect(groups.map(({ results }) => results[0].error?.code ?? results[0].score)).toEqual([
    5,
    1,
    "unmatched_case",
    "unmatched_case",
    5,
  ]);
  expect(groups[1].details).toEqual({ case: "7" });
});

test("a file is saved as YAML or JSON however it was written, and a printed preset is one", async () => {
  const folder = scratchFolder();
  const write = (name: string, content: string | Buffer) => {
    writeFileSync(join(folder, name), content);
    return join(folder, name);
  };
  const printed = (await command("scorers", "presets", "dapo_overlong")).stdout.replace("math", "text");
  expect((await command("scorers", "save", write("short.yaml", printed))).stdout).toBe("short@1\n");
  const json = (await command("scorers", "show", "short", "--json")).stdout;
  for (const path of [
    write("short.yml", `\uFEFF${printed.replaceAll("\n", "\r\n")}`),
    write("short.JSON", `\uFEFF${json}`),
  ]) {
    expect((await command("scorers", "save", path)).stdout).toBe("short@1\n");
  }
  expect((await command("scorers", "save", write("twice.yaml", `${printed}formula: "0"\n`))).stderr).toMatch(
    /unique at line \d+/,
  );
  const rows = write("rows.jsonl", JSON.stringify(group([{ text: "Paris", token_count: 90 }])));
  const { stdout } = await command("score", rows, "--scorer", "short", "--params", '{"max_length": 100, "buffer": 20}');
  expect(jsonLines(stdout)).toMatchObject([{ results: [{ score: 0.5 }], scorer: { name: "short@1" } }]);
});

test("a saved version never changes, is its account's alone, and outlives a restart", async () => {
  const save = async (name: string, scorer: unknown) => (await platform.call("/v1/scorers", { name, scorer })).body;
  expect(await save("inner", recipe("1"))).toMatchObject({ version: 1 });
  expect(await save("outer", recipe("10 * a", { a: "inner" }))).toMatchObject({
    scorer: { components: { a: "inner@1" } },
  });
  const versions = await Promise.all(
    ["2", "3", "4"].map(async (formula) => (await save("inner", recipe(formula))).version),
  );
  expect(versions.toSorted()).toEqual([2, 3, 4]);
  await save("inner", recipe("5"));
  expect((await save("math", "text")).error.param).toBe("name");
  expect((await save("broken", recipe("a"))).error.param).toBe("scorer.formula");

  for (const isRestarted of [false, true]) {
    if (isRestarted) platform = await platform.stop().then(() => startPlatform(options));
    const scores = await Promise.all(
      ["inner", "inner@1", "outer"].map(async (name) => (await resultsOf(name, [""]))[0].score),
    );
    expect(scores).toEqual([5, 1, 10]);
  }
  expect((await platform.call("/v1/scorers")).body.scorers).toMatchObject([
    { name: "inner", version: 5 },
    { name: "outer" },
    { name: "short" },
  ]);
  expect((await platform.call("/v1/scorers/inner@9")).status).toBe(404);
  expect((await platform.call("/v1/scorers/inner", undefined, { key: "customer" })).status).toBe(404);
  expect((await platform.call("/v1/scorers", undefined, { key: "customer" })).body).toEqual({ scorers: [] });
});

test.for([
  ["!a && 2", "the ! at line 3"],
  ["! a + 1", "the ! at line 3"],
  ["a > 0 ? 1 : 0", "line 3"],
])("the formula %j, which YAML would misread, is refused with the remedy", async ([formula, place]) => {
  const path = join(scratchFolder(), "bare.yaml");
  writeFileSync(path, `type: recipe\ncomponents: { a: text }\nformula: ${formula}\n`);
  const { stdout, stderr } = await command("scorers", "save", path);
  expect(stdout).toBe("");
  expect(stderr).toMatch(new RegExp(`${place}.* in quotes`));
});

test("components in another order are another version", async () => {
  const [a, b] = [recipe("1"), recipe("2")];
  for (const components of [
    { a, b },
    { b, a },
  ])
    await platform.call("/v1/scorers", { name: "ordered", scorer: recipe("first(components)", components) });
  expect((await resultsOf("ordered", [""]))[0].score).toBe(2);
});

test("formulas that would keep the edge busy are refused", async () => {
  const scorer = recipe(Array(30).fill("sum(params.list * 2)").join(" + "));
  const rest = { params: { list: Array(4096).fill(1) } };
  expect((await resultsOf(scorer, [""], rest))[0].score).toBe(30 * 2 * 4096);
  expect(await platform.refusal(scorer, [group(Array(8192).fill(""))], rest)).toMatchObject({ status: 413 });
});

test("a weight that would have no effect is refused", async () => {
  const scorer = recipe("correct", { correct: "text" });
  for (const advantage of [
    { type: "gdpo", weights: { corect: 5 } },
    { type: "grpo", weights: { correct: 5 } },
  ]) {
    const { param } = await platform.refusal(scorer, [group(["Paris"])], { advantage });
    expect(param).toBe(`advantage.weights.${Object.keys(advantage.weights)}`);
  }
});

test("the order of components is in the fingerprint where a formula lists them", async () => {
  const fingerprintsOf = async (formula: string) => {
    const orders = [
      { a: "text", b: "math" },
      { b: "math", a: "text" },
    ];
    const answers = await Promise.all(orders.map((components) => platform.score(recipe(formula, components), [])));
    return new Set(answers.map(({ scorer }) => scorer.fingerprint)).size;
  };
  expect([await fingerprintsOf("first(components)"), await fingerprintsOf("a + b")]).toEqual([2, 1]);
});
