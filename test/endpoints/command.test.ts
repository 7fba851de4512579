import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { isolated, jsonLines, runCommand, startCommand } from "../support/command.ts";
import { judging, startFakeEndpoints } from "../support/fake-endpoint.ts";
import { scratchFolder } from "../support/scratch.ts";

const fake = await startFakeEndpoints();

test("an endpoint outlives the embedded platform that added it, while the folder keeps its key", async () => {
  const data = scratchFolder();
  const env = isolated({ GRADER_KEY: "from-a-variable", REWARDLINE_ALLOW_PRIVATE_ENDPOINTS: "1" });
  const run = (...args: string[]) => runCommand([...args, "--data", data], env);
  const { url, received } = fake.serve(judging(() => 10));
  const rows = join(data, "rows.jsonl");
  writeFileSync(rows, '{"prompt": "Q", "completions": ["A"]}\n');
  const score = () => run("score", rows, "--scorer", '{"type": "judge", "endpoint": "grader"}');

  const added = await run("endpoints", "add", "grader", url, "--secret-env", "GRADER_KEY", "--model", "m");
  expect(added).toMatchObject({ status: 0, stdout: expect.stringContaining("stored") });
  expect(jsonLines((await score()).stdout)).toMatchObject([{ results: [{ score: 1 }] }]);

  rmSync(join(data, "sealing-key"));
  expect(await score()).toMatchObject({ status: 1, stderr: expect.stringContaining("Add the endpoint again") });
  const piped = startCommand(
    ["endpoints", "add", "grader", url, "--secret-stdin", "--retries", "0", "--data", data],
    env,
  );
  piped.child.stdin.end("from-a-pipe\n");
  await piped.ended;
  await score();
  expect(received.map(({ headers }) => headers.authorization)).toEqual([
    "Bearer from-a-variable",
    "Bearer from-a-pipe",
  ]);

  expect(jsonLines((await run("endpoints", "list", "--json")).stdout)).toMatchObject([
    { name: "grader", url, retries: 0 },
  ]);
  expect((await run("endpoints", "remove", "grader")).status).toBe(0);
  expect(await run("endpoints", "list")).toMatchObject({ stdout: "", stderr: expect.stringContaining("No endpoints") });
});

test("a secret given in place of its variable's name is refused, and not printed", async () => {
  const { status, stderr } = await runCommand([
    "endpoints",
    "add",
    "grader",
    fake.serve(() => 1).url,
    "--secret-env",
    "sk-123",
  ]);
  expect([status, stderr.includes("--secret-env"), stderr.includes("sk-123")]).toEqual([1, true, false]);
});
