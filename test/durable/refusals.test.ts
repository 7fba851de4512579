import { mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { runCommand } from "../support/command.ts";
import { startPlatform } from "../support/platform.ts";
import { descendants } from "../support/processes.ts";
import { filesIn, scratchFolder } from "../support/scratch.ts";

const migrations = readdirSync("migrations").filter((name) => name.endsWith(".sql"));
const platform = await startPlatform();
const { data } = platform;
const format = join(data, "format");
const serve = ["serve", "--port", "0"];

async function expectRefusedUntouched(command: string[], cause: RegExp) {
  const files = () =>
    filesIn(data).map((path) => [path, statSync(join(data, path)).mtimeMs, readFileSync(join(data, path), "base64")]);
  const before = files();
  const refused = await runCommand([...command, "--data", data]);
  expect(refused).toEqual({ status: 1, stdout: "", stderr: expect.stringMatching(cause) });
  expect(files()).toEqual(before);
}

test("a folder in use is refused untouched, and its owner goes on", async () => {
  // Left running, the owner would itself change the files when it closes an idle database.
  const [workerd] = descendants(platform.pid, "workerd");
  process.kill(workerd, "SIGSTOP");
  const inUse = new RegExp(`in use by ${platform.url}.*--data`);
  await expectRefusedUntouched(serve, inUse).finally(() => process.kill(workerd, "SIGCONT"));
  expect((await platform.call("/v1/accounts", { name: "Acme" })).status).toBe(200);
});

test("a newer version's folder is refused untouched, by serve and by a command that would start its own", async () => {
  await platform.stop();
  writeFileSync(format, "9999_later.sql\n");
  for (const command of [serve, ["models", "list"]]) await expectRefusedUntouched(command, /newer.*Upgrade/);
});

test("an older version's folder is marked as this one's", async () => {
  writeFileSync(format, `${migrations[0]}\n`);
  expect((await runCommand(["accounts", "list", "--data", data])).stdout).toContain("Acme");
  expect(readFileSync(format, "utf8")).toBe(`${migrations.at(-1)}\n`);
});

test("a sealing key that cannot be read ends the command", async () => {
  const damaged = scratchFolder();
  mkdirSync(join(damaged, "sealing-key"));
  for (const command of [serve, ["models", "list"]]) {
    const ended = await runCommand([...command, "--data", damaged]);
    expect(ended).toEqual({ status: 1, stdout: "", stderr: expect.stringContaining("EISDIR") });
  }
});
