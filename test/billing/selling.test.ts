import { readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { checkpoint } from "../support/checkpoints.ts";
import { COMMAND, isolated, startCommand, startProcess } from "../support/command.ts";
import { startFakeHub } from "../support/fake-hub.ts";
import { scratchFolder } from "../support/scratch.ts";

const hub = await startFakeHub();
afterAll(() => hub.close());

test("the manual's commands lead from an empty install to a paying customer", async () => {
  hub.publish("cross-encoder/ms-marco-MiniLM-L6-v2", checkpoint("bert"));
  const env = isolated({ HF_ENDPOINT: hub.url });
  const [url] = await startCommand(["serve", "--port", "0"], env).printed(/http:\/\/[\d.:]+/);

  const manual = readFileSync("docs/selling.md", "utf8");
  const [prices, account, customer, books] = [...manual.matchAll(/```sh\n(.*?)```/gs)].map(([, block]) => block);
  const script = [
    'set -e; rewardline() { "$NODE" "$COMMAND" "$@"; }',
    // The tests need nothing but Node, so this stands in for the two calls of curl.
    `curl() { "$NODE" -e 'const [, url, , header, , body] = process.argv.slice(1);
      fetch(url, { method: "POST", headers: [header.split(": ")], body }).then((r) => r.text()).then(console.log)' -- "$@"; }`,
    ...[prices, account, account.split("\n")[1], `(REWARDLINE_URL=${url}; export REWARDLINE_URL\n${customer})`, books],
  ].join("\n");
  const folder = scratchFolder();
  const shell = startProcess("sh", ["-c", script], { ...env, NODE: process.execPath, COMMAND }, folder);
  const { status, stdout, stderr } = await shell.ended;
  expect(status, stderr).toBe(0);
  expect(stdout).toContain('"max_cost_micros":6');
  expect(stdout).toContain(/a balance of ([\d.]+)\./.exec(manual)?.[1]);
  expect(readFileSync(join(folder, "usage.csv"), "utf8")).toMatch(/"trainer","math",1,2,0,0,2,0,0,6\r\n$/);
});
