import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { checkpoint } from "../support/checkpoints.ts";
import { COMMAND, isolated, jsonLines, runCommand, startCommand, startProcess } from "../support/command.ts";
import { dataFolderWith } from "../support/database.ts";
import { startFakeHub } from "../support/fake-hub.ts";
import { startPlatform } from "../support/platform.ts";
import { descendants, stillRunning } from "../support/processes.ts";
import { fileOf } from "../support/rows.ts";
import { scratchFolder } from "../support/scratch.ts";
import { endlessGroups, slowCheckpoint } from "../support/slow-checkpoint.ts";

const scorer = checkpoint("bert");
const rows = () => fileOf([{ prompt: "Hi", completions: ["Hello"] }]);
const patiently = { timeout: 30_000, interval: 100 };

test("serve makes a key once, and other commands attach to it", async () => {
  const data = scratchFolder();
  const first = startCommand(["serve", "--port", "0", "--data", data]);
  const [key] = await first.printed(/rl_\w+/);
  expect(statSync(join(data, "operator-key")).mode & 0o077).toBe(0);
  expect((await runCommand(["score", rows(), "--scorer", scorer, "--data", data])).status).toBe(0);
  const listed = await runCommand(["models", "list", "--json", "--data", data]);
  expect(jsonLines(listed.stdout)).toMatchObject([{ name: scorer, loaded: true }]);
  expect(await runCommand(["serve", "--port", "0", "--data", data])).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("in use"),
  });

  expect((await first.stop()).status).toBe(0);
  const second = startCommand(["serve", "--port", "0", "--data", data]);
  expect((await second.printed(/rl_\w+/))[0]).toBe(key);
  await second.stop();
});

test("with no platform running, commands run their own, in turn", async () => {
  const data = scratchFolder();
  const [pulled, scored] = await Promise.all([
    runCommand(["models", "pull", checkpoint("llama"), "--data", data]),
    runCommand(["score", rows(), "--scorer", scorer, "--data", data]),
  ]);
  expect([pulled.status, scored.status]).toEqual([0, 0]);
  const { stdout } = await runCommand(["models", "list", "--data", data]);
  expect(stdout).toMatch(
    /BertForSequenceClassification +classifier +512.*\n.*LlamaForSequenceClassification +classifier +2,048/,
  );
});

test.for(["SIGINT", "SIGTERM", "SIGKILL"] as const)(
  "%s to a busy serve leaves no process, nor its lock",
  async (signal) => {
    const platform = await startPlatform();
    const slow = slowCheckpoint();
    await platform.scores(slow, "Hi", ["Hello"]);
    const busy = platform
      .call("/v1/score", { scorer: slow, groups: endlessGroups().slice(0, 20) })
      .catch(() => "cut off");
    await platform.scores(slow, "Hi again", ["Hello"]);
    const pids = descendants(platform.pid);
    expect(pids).toHaveLength(4);
    await platform.stop(signal);
    await vi.waitFor(() => expect(stillRunning(pids)).toEqual([]), patiently);
    expect(await busy).toBe("cut off");
    expect((await runCommand(["models", "list", "--data", platform.data])).stdout).toContain(slow);
  },
);

test.for([
  ["SIGINT", 130],
  ["SIGTERM", 143],
] as const)("%s to an embedded score leaves no process and no file", async ([signal, status]) => {
  const folder = scratchFolder();
  const args = ["--scorer", slowCheckpoint(), "--data", scratchFolder(), "--out", join(folder, "out.jsonl")];
  const command = startCommand(["score", fileOf(endlessGroups().slice(0, 50)), ...args]);
  await vi.waitFor(() => expect(readdirSync(folder)).toHaveLength(1), patiently);
  const pids = descendants(command.pid);
  expect(await command.stop(signal)).toEqual({ status, stdout: "", stderr: "" });
  expect([stillRunning(pids), readdirSync(folder)]).toEqual([[], []]);
});

test("an interrupted score keeps its status when the disk is slow", async () => {
  const slowDisk = `data:text/javascript,import fs from "node:fs";
    const { fsync } = fs; fs.fsync = (...args) => setTimeout(fsync, 3000, ...args);`;
  const folder = scratchFolder();
  const args = ["--scorer", slowCheckpoint(), "--data", scratchFolder(), "--out", join(folder, "out.jsonl")];
  const input = fileOf(endlessGroups().slice(0, 50));
  const command = startProcess(process.execPath, ["--import", slowDisk, COMMAND, "score", input, ...args]);
  await vi.waitFor(() => expect(readdirSync(folder)).toHaveLength(1), { ...patiently, timeout: 90_000 });
  expect(await command.stop("SIGINT")).toEqual({ status: 130, stdout: "", stderr: "" });
  expect(readdirSync(folder)).toEqual([]);
});

test("a port in use, or a newer release's data, is an error with its remedy", async () => {
  const { url } = await startPlatform();
  const taken = await runCommand(["serve", "--port", new URL(url).port, "--data", scratchFolder()]);
  expect([taken.status, taken.stderr]).toEqual([1, expect.stringContaining("another --port")]);
  const data = await dataFolderWith("INSERT INTO d1_migrations (name) VALUES ('9999_later.sql')");
  const newer = await runCommand(["serve", "--port", "0", "--data", data]);
  expect([newer.status, newer.stderr]).toEqual([1, expect.stringContaining("a newer Rewardline")]);
});

test("npm start ranks the example, prints a curl line that works, and stops with npm", async () => {
  const hub = await startFakeHub();
  onTestFinished(() => hub.close());
  hub.publish("cross-encoder/ms-marco-MiniLM-L6-v2", scorer);
  const env = isolated({ HF_ENDPOINT: hub.url, npm_config_update_notifier: "false" });
  const npm = startProcess("npm", ["start", "--", "--port", "0"], env);
  const [, url, key, body] = await npm.printed(
    /^curl '(\S+)' -H "Authorization: (.+)" -d '(.+)'\n+Dashboard: \S+#code=.+\nStill serving/m,
  );
  expect(npm.output.stdout.match(/^ +[1-4] +-?\d+\.\d{4} /gm)).toHaveLength(12);
  const response = await fetch(url, { method: "POST", headers: { authorization: key }, body });
  expect((await response.json()).groups[0].results).toMatchObject([{ error: null }, { error: null }]);

  const pids = descendants(npm.pid);
  npm.child.kill("SIGTERM");
  await vi.waitFor(() => expect(stillRunning(pids)).toEqual([]), patiently);
});
