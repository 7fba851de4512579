import { expect, test } from "vitest";
import { isolated, jsonLines, runCommand, startCommand } from "../support/command.ts";
import { STORE_SECRET, STORE_TOKEN, startFakeStore } from "../support/fake-store.ts";
import { KEY, startPlatform } from "../support/platform.ts";

const platform = await startPlatform({ args: ["--allow-private-endpoints"] });
const env = isolated({
  REWARDLINE_URL: platform.url,
  REWARDLINE_API_KEY: KEY,
  SECRET: STORE_SECRET,
  TOKEN: STORE_TOKEN,
});
const run = (...args: string[]) => runCommand(args, env);

test("a bucket is added, used, replaced, listed and removed, and no secret is printed", async () => {
  const { bucket, received } = await startFakeStore();
  const add = ["buckets", "add", "s3://fake/", "--endpoint", bucket.endpoint, "--access-key-id"];
  const added = await run(...add, "first", "--secret-env", "SECRET", "--session-token-env", "TOKEN");
  expect(added).toMatchObject({ status: 0, stdout: expect.stringContaining("us-east-1") });
  const pulled = await run("models", "pull", "s3://fake/model");
  expect(pulled.stderr).toContain("There is nothing under s3://fake/model");

  const piped = startCommand([...add, "second", "--secret-stdin", "--region", "auto"], env);
  piped.child.stdin.end(`${STORE_SECRET}\n`);
  const replaced = await piped.ended;
  await run("models", "pull", "s3://fake/model");
  expect(received.map(({ headers }) => [headers.authorization, headers["x-amz-security-token"]])).toEqual([
    [expect.stringMatching(/Credential=first\/\d+\/us-east-1\//), STORE_TOKEN],
    [expect.stringMatching(/Credential=second\/\d+\/auto\//), undefined],
  ]);

  const listed = await run("buckets", "list", "--json");
  expect(jsonLines(listed.stdout)).toMatchObject([{ name: "fake", access_key_id: "second", region: "auto" }]);
  const printed = JSON.stringify([added, pulled, replaced, listed, platform.output]);
  for (const secret of [STORE_SECRET, STORE_TOKEN]) expect(printed).not.toContain(secret);
  expect((await run("buckets", "remove", "fake")).status).toBe(0);
  expect(await run("buckets", "list")).toMatchObject({ stdout: "", stderr: expect.stringContaining("No buckets") });
});

test.for([[], ["--secret-env", "wJalr-secret"], ["--secret-env", "SECRET", "--session-token-env", "wJalr-secret"]])(
  "a secret that is missing, or given in place of its variable's name, is refused and not printed: %j",
  async (flags) => {
    const { status, stderr } = await run("buckets", "add", "other", "--access-key-id", "id", ...flags);
    expect([status, stderr.includes("-env"), stderr.includes("wJalr")]).toEqual([1, true, false]);
  },
);
