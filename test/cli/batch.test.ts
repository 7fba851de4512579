import { existsSync, readdirSync, readFileSync, statSync, utimesSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { parse } from "csv-parse/sync";
import { asyncBufferFromFile, parquetReadObjects } from "hyparquet";
import { describe, expect, test } from "vitest";
import { isolated, jsonLines, runCommand, startCommand } from "../support/command.ts";
import { newCustomer } from "../support/customers.ts";
import { startFakeEndpoints } from "../support/fake-endpoint.ts";
import { startFakeStore } from "../support/fake-store.ts";
import { gatedVerifier } from "../support/gate.ts";
import { meddlingProxy } from "../support/meddling-proxy.ts";
import { startPlatform } from "../support/platform.ts";
import { fileOf } from "../support/rows.ts";
import { scratchFolder } from "../support/scratch.ts";

const platform = await startPlatform({ args: ["--allow-private-endpoints"] });
const endpoints = await startFakeEndpoints();

const rows = ["4", "5", "6", "6"].map((completion, id) => ({
  id,
  prompt: id < 2 ? "2 + 2?" : "3 + 3?",
  completion,
  reference: id < 2 ? "4" : "6",
}));
const outFile = (name: string) => join(scratchFolder(), name);
const scoresIn = (text: string) => jsonLines(text).map(({ results }) => results[0].score);

/** A paying account at a terminal of its own, whose requests pass a proxy. */
async function user(credit?: number) {
  const customer = await newCustomer(platform, credit);
  const proxy = await meddlingProxy(platform);
  const env = isolated({ REWARDLINE_URL: proxy.url, REWARDLINE_API_KEY: customer.key });
  const start = (...args: string[]) => startCommand(args, env);
  return {
    ...customer,
    proxy,
    start,
    run: (...args: string[]) => start(...args).ended,
    batches: async () => (await customer.ok("/v1/batches")).batches,
    datasets: async () => (await customer.ok("/v1/datasets")).datasets,
    /** Kills the command once the platform has done such a request, before the answer arrives. */
    async killedAt(request: RegExp, ...args: string[]) {
      const command = start(...args);
      proxy.meddle = async ({ line, forward }) => {
        const answer = await forward();
        if (request.test(line)) await command.stop("SIGKILL");
        return answer;
      };
      expect((await command.ended).status).toBeNull();
      proxy.meddle = ({ forward }) => forward();
    },
  };
}

test("quotes, scores, reports, and shares one stored copy until it is deleted", async () => {
  const me = await user();
  const args = ["batch", fileOf(rows), "--scorer", "text"];
  expect((await me.run(...args, "--estimate")).stdout).toBe(
    "2 groups: 2 of size 2.\nScoring 4 completions should cost 0.000008.\n",
  );
  expect(await me.batches()).toEqual([]);
  const { status, stdout, stderr } = await me.run(...args, "--advantage", "dr_grpo");
  expect(
    jsonLines(stdout).map(({ row, group, results: [{ score, advantage }] }) => [row, group, score, advantage]),
  ).toEqual([
    [0, 0, 1, 0.5],
    [1, 0, 0, -0.5],
    [2, 2, 1, 0],
    [3, 2, 1, 0],
  ]);
  expect([status, stderr]).toEqual([
    0,
    expect.stringMatching(
      /should cost.*2 of size 2.*Scored 4 of 4 completions, and 3 passed.*mean 0.75.*It cost 0.000008.*datasets delete ds_/s,
    ),
  ]);
  const [{ id }] = await me.batches();
  expect(jsonLines((await me.run("select", id, "--pairs")).stdout)).toEqual([
    { prompt: "2 + 2?", chosen: "4", rejected: "5" },
  ]);
  expect(await me.datasets()).toHaveLength(1);
  await me.run("batches", "delete", id);
  expect(scoresIn((await me.run(...args, "--delete")).stdout)).toEqual([1, 0, 1, 1]);
  expect([await me.batches(), await me.datasets()]).toEqual([[], []]);
});

test("a bad row fails alone, with its line and the status 1", async () => {
  const me = await user();
  const { status, stdout, stderr } = await me.run(
    "batch",
    fileOf(`${JSON.stringify(rows[0])}\n\n{"prompt": 1\n`),
    "--scorer",
    "text",
  );
  expect([status, scoresIn(stdout), stderr]).toEqual([1, [1, null], expect.stringContaining("Line 3")]);
});

test("what cannot work is refused before anything is sent", async () => {
  const me = await user();
  const file = fileOf(rows);
  const refusals = [
    [[file, "--out", join(outFile("absent"), "out.jsonl")], /Cannot write/],
    [[file, "--out", file], /would be lost/],
    [[file, "--out", outFile("out.xlsx")], /cannot write \.xlsx/],
    [[file, "--out", "s3://bucket/out.csv"], /JSON Lines/],
    [[file, "--out", outFile("out.csv"), "--detach"], /batches attach/],
    [[fileOf([{ asked: "Hi", said: "Hello" }])], /"asked", "said"/],
  ] as const;
  for (const [args, message] of refusals) {
    expect(await me.run("batch", ...args, "--scorer", "text")).toMatchObject({
      status: 1,
      stderr: expect.stringMatching(message),
    });
  }
  expect(me.proxy.lines).toEqual([]);
});

describe("joined files", async () => {
  const me = await user();
  const input =
    '{"id": -12345678901234567890, "prompt": "=1+1", "completions": [{"text": "@a", "metadata": {"r": -1.5}}, {"text": "b", "metadata": {"r": 2}}], "score": "mine", "input.score": 7}\n' +
    '{"id": 2, "prompt": "a;=B1,\\"é\\"\\n", "completions": [{"text": "c"}], "-late": true}\n';
  const scorer = JSON.stringify({ type: "field", path: "r" });
  const id = (await me.run("batch", fileOf(input), "--scorer", scorer, "--detach")).stdout.trim();
  async function written(name: string) {
    const out = outFile(name);
    expect((await me.run("batches", "attach", id, "--join", "--out", out)).status).toBe(0);
    expect(readdirSync(dirname(out))).toEqual([name]);
    return out;
  }
  const big = "-12345678901234567890";

  test("JSON Lines", async () => {
    const [first] = jsonLines(readFileSync(await written("out.jsonl"), "utf8"));
    expect(first).toMatchObject({
      id: big,
      "input.id": big,
      prompt: "=1+1",
      score: "mine",
      results: [{ score: -1.5 }, { score: 2 }],
    });
  });

  test("CSV, in which no text is a formula", async () => {
    expect(parse(readFileSync(await written("out.csv")), { bom: true, columns: true })).toMatchObject([
      {
        row: "0",
        id: big,
        completion_index: "0",
        score: "-1.5",
        prompt: "'=1+1",
        "input.score": "mine",
        "input.input.score": "7",
      },
      { row: "0", completion_index: "1", score: "2", completions: '{"text":"b","metadata":{"r":2}}', "'-late": "" },
      { row: "1", score: "", error_code: "invalid_completion", prompt: 'a;=B1,"é"\n', "'-late": "true" },
    ]);
  });

  test("Parquet", async () => {
    expect(await parquetReadObjects({ file: await asyncBufferFromFile(await written("out.parquet")) })).toMatchObject([
      { row: 0n, id: big, score: -1.5, prompt: "=1+1", "input.score": "mine", "input.input.score": 7n, "-late": null },
      { row: 0n, completion_index: 1n, score: 2 },
      { row: 1n, id: "2", score: null, error_code: "invalid_completion", "-late": true },
    ]);
  });
});

describe("the same command again", () => {
  test("reattaches after Ctrl-C, which says how", async () => {
    const me = await user();
    const gate = await gatedVerifier(endpoints, me);
    const out = outFile("out.jsonl");
    const args = ["batch", fileOf(rows), "--scorer", JSON.stringify(gate.request().scorer), "--out", out];
    const first = me.start(...args);
    const [[, id]] = await Promise.all([first.printed(/Started (\w+)/, "stderr"), gate.reached(1)]);
    const { status, stderr } = await first.stop("SIGINT");
    expect([status, existsSync(out)]).toEqual([130, false]);
    expect(stderr).toContain(
      `To reattach: rewardline batches attach ${id} --out ${out}\nTo cancel: rewardline batches cancel ${id}`,
    );
    const unfinished = await me.run("batches", "results", id, "--out", out);
    expect([unfinished.status, existsSync(out)]).toEqual([1, false]);
    gate.open();
    expect((await me.run(...args)).status).toBe(0);
    expect(jsonLines(readFileSync(out, "utf8"))).toHaveLength(4);
    expect([gate.endpoint.received.length, await me.batches()]).toMatchObject([4, [{ id }]]);
  });

  test("sends and pays for nothing twice, wherever it was killed", async () => {
    const me = await user();
    const bulky = Array.from({ length: 40 }, (_, id) => ({ ...rows[id % 4], id, padding: "x".repeat(2 ** 20) }));
    const args = ["batch", fileOf(bulky), "--scorer", "text"];
    await me.killedAt(/uploads$/, ...args);
    await me.killedAt(/parts\/2$/, ...args);
    await me.killedAt(/POST \/v1\/batches$/, ...args);
    expect(scoresIn((await me.run(...args)).stdout)).toEqual(Array(10).fill([1, 0, 1, 1]).flat());
    expect([(await me.datasets()).length, (await me.batches()).length]).toEqual([1, 1]);
    expect(me.proxy.lines.filter((line) => line.endsWith("parts/2"))).toHaveLength(1);
    expect((await me.balance()).balance_micros).toBe(1_000_000 - 80);
  });

  test("never gets the old results for another file, option or saved scorer", async () => {
    const me = await user();
    const file = fileOf(rows);
    const save = (scorer: unknown) => me.ok("/v1/scorers", { name: "mine", scorer });
    const scores = async (...more: string[]) =>
      scoresIn((await me.run("batch", file, "--scorer", "mine", ...more)).stdout);
    await save({ type: "text" });
    await me.run("batch", file, "--scorer", "mine", "--detach");
    expect(await scores("--map", "completion=reference", "--map", "reference=reference")).toEqual([1, 1, 1, 1]);
    await save({ type: "recipe", components: { right: "text" }, formula: "2 * right" });
    expect(await scores()).toEqual([2, 0, 2, 2]);
    await me.run("batch", file, "--scorer", "mine", "--detach");
    const { atime, mtime } = statSync(file);
    writeFileSync(file, readFileSync(file, "utf8").replace('"5"', '"4"'));
    utimesSync(file, atime, mtime);
    expect(await scores()).toEqual([2, 2, 2, 2]);
    await me.ok(`/v1/datasets/${(await me.datasets())[0].id}/rows`, { rows });
    expect(await scores()).toEqual([2, 2, 2, 2]);
  });

  test("reattaches to objects in a bucket only while they are the same, and writes to one", async () => {
    const me = await user();
    const content = readFileSync(fileOf(rows), "utf8");
    const store = await startFakeStore({ "in.jsonl": content });
    await me.ok("/v1/buckets", store.bucket);
    const args = ["batch", "s3://fake/in.jsonl", "--scorer", "text", "--out", "s3://fake/out.jsonl"];
    const first = (await me.run(...args, "--detach")).stdout;
    expect([(await me.run(...args, "--detach")).stdout, (await me.datasets()).length]).toEqual([first, 1]);
    await me.run("batches", "results", first.trim(), "--follow", "--out", "s3://fake/first.jsonl");
    store.objects.set("in.jsonl", Buffer.from(content.replace('"5"', '"4"')));
    expect((await me.run(...args)).status).toBe(0);
    const written = ["first.jsonl", "out.jsonl"].map((key) => scoresIn(`${store.objects.get(key)}`));
    expect(written).toEqual([
      [1, 0, 1, 1],
      [1, 1, 1, 1],
    ]);
  });

  test("goes on after a pause, which says why", async () => {
    const me = await user(1);
    const out = outFile("out.csv");
    const args = ["batch", fileOf(rows), "--scorer", "text", "--out", out];
    const capped = await me.run(...args, "--max-cost", "0");
    expect([capped.status, capped.stderr]).toEqual([
      1,
      expect.stringMatching(/batches resume \w+ --max-cost.*paused after 0 of 4 rows/s),
    ]);
    expect((await me.run(...args)).stderr).toMatch(/Reattached.*paused after 0 of 4 rows.*credit/s);
    expect(existsSync(out)).toBe(false);
    await platform.call(`/v1/accounts/${me.id}/credits`, { amount_micros: 100 });
    expect((await me.run(...args)).status).toBe(0);
    expect(await me.batches()).toMatchObject([{ status: "completed", cost_micros: 8 }]);
  });

  test("goes on with no server, when the data folder is next opened", async () => {
    const args = ["batch", fileOf(rows), "--scorer", "text", "--data", scratchFolder()];
    const detached = await runCommand([...args, "--detach"]);
    expect(detached.stderr).toContain("next opened");
    const { stdout, stderr } = await runCommand(args);
    expect([scoresIn(stdout), stderr]).toEqual([
      [1, 0, 1, 1],
      expect.stringContaining(`Reattached to ${detached.stdout.trim()}`),
    ]);
  });
});

test("a batch is paused, resumed, cancelled, retried and followed", async () => {
  const me = await user();
  const gate = await gatedVerifier(endpoints, me);
  const id = (
    await me.run("batch", fileOf(rows), "--scorer", JSON.stringify(gate.request().scorer), "--detach")
  ).stdout.trim();
  await gate.reached(1);
  const steered = async (word: string) => JSON.parse((await me.run("batches", word, id, "--json")).stdout).status;
  expect([await steered("pause"), await steered("resume"), await steered("cancel")]).toEqual([
    "paused",
    expect.stringMatching(/queued|running/),
    "cancelled",
  ]);
  const out = outFile("out.jsonl");
  expect([(await me.run("batches", "attach", id, "--out", out)).status, existsSync(out)]).toEqual([1, false]);
  await steered("retry");
  const following = me.run("batches", "results", id, "--follow");
  gate.open();
  expect(scoresIn((await following).stdout)).toEqual(Array(4).fill(expect.any(Number)));
  expect((await me.run("batches", "list")).stdout).toMatch(new RegExp(`${id} +completed +4/4`));
  expect((await me.run("batches", "show", id)).stdout).toContain("Scored 4 of 4 completions");
});

test("a dataset is uploaded, appended to, shown, scored, downloaded and deleted", async () => {
  const me = await user();
  const given = [{ asked: "\u001b[2JHi", said: "Hello", reference: "Hello" }];
  const uploaded = await me.run(
    "datasets",
    "upload",
    fileOf(given),
    "--map",
    "prompt=asked",
    "--map",
    "completion=said",
  );
  expect(uploaded.stderr).toMatch(/prompt=asked.*1 row with 1 completion/s);
  const id = uploaded.stdout.trim();
  expect((await me.run("datasets", "append", id, fileOf(`${JSON.stringify(given[0])}\n{"asked\n`))).stderr).toMatch(
    /Nothing was added.*Line 2/,
  );
  const more = [{ asked: "Bye", said: "Later", reference: "Bye" }, { asked: "Alone" }];
  expect(await me.run("datasets", "append", id, fileOf(more))).toMatchObject({
    status: 1,
    stderr: expect.stringMatching(/Line 2: .*no "said"/),
  });
  expect((await me.run("datasets", "show", id)).stdout).toMatch(/completion=said.*1 row cannot be read/s);
  expect((await me.run("datasets", "list")).stdout).toMatch(new RegExp(`${id} +ready +3 +1`));
  expect((await me.run("datasets", "preview", id, "--limit", "1")).stdout).toMatch(
    /prompt +\uFFFD\[2JHi\n +completion +Hello\n.*\n$/,
  );
  expect(scoresIn((await me.run("batch", id, "--scorer", "text", "--delete")).stdout)).toEqual([1, 0, null]);
  expect(jsonLines((await me.run("datasets", "download", id)).stdout)).toEqual([...given, ...more]);
  await me.run("datasets", "delete", id);
  expect(await me.datasets()).toEqual([]);
});
