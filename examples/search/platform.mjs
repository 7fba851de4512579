import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { Rewardline } from "rewardline";

const COMMAND = fileURLToPath(new URL("../../dist/rewardline.js", import.meta.url));

/** Runs `use` with a client of REWARDLINE_URL, or else of a platform that is started for it and then removed. */
export async function withPlatform(use) {
  if (process.env.REWARDLINE_URL) return use(new Rewardline());
  const [data, key] = [await mkdtemp(join(tmpdir(), "rewardline-example-")), randomUUID()];
  const server = spawn(process.execPath, [COMMAND, "serve", "--port", "0", "--data", data], {
    env: { ...process.env, REWARDLINE_API_KEY: key },
    stdio: ["ignore", "pipe", "inherit"],
  });
  const ended = once(server, "exit");
  try {
    for await (const line of createInterface(server.stdout)) {
      const url = /http:\/\/[\d.:]+/.exec(line)?.[0];
      if (url) return await use(new Rewardline({ url, key }));
    }
    throw new Error("The platform did not start.");
  } finally {
    server.kill();
    await ended;
    await rm(data, { recursive: true });
  }
}
