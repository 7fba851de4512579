import assert from "node:assert";
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { Rewardline, type Usage } from "../cli/client/index.ts";
import type { Precision } from "../shared/schemas/scorer.ts";
import type { TextGroup, Timed } from "./workloads.ts";

export interface Server {
  /** Sends each list of groups as one request, all at once. */
  score(requests: TextGroup[][], precision?: Precision): Promise<Timed>;
  /** Summed over all its processes, so pages that they share count more than once. */
  residentBytes(): Promise<number>;
  stop(): Promise<void>;
}

/** The built `rewardline serve` with its defaults, on a new data folder, which is deleted when it stops. */
export async function serve(
  options: string[],
  data = mkdtempSync(join(tmpdir(), "rewardline-bench-")),
): Promise<{ client: Rewardline; url: string; key: string; pid: number; stop(): Promise<void> }> {
  const key = "benchmark";
  const args = ["dist/rewardline.js", "serve", "--port", "0", "--data", data, ...options];
  const env = { ...process.env, REWARDLINE_API_KEY: key };
  const child = spawn(process.execPath, args, { env, stdio: ["ignore", "pipe", "inherit"] });
  const exited = once(child, "exit");
  const [firstOutput] = await Promise.race([once(child.stdout, "data"), exited]);
  const url = /http:\/\/[\d.:]+/.exec(firstOutput)?.[0];
  assert(url, "rewardline serve did not start");
  return {
    client: new Rewardline({ url, key, retries: 0 }),
    url,
    key,
    pid: child.pid as number,
    async stop() {
      child.kill();
      await exited;
      rmSync(data, { recursive: true });
    },
  };
}

export async function startServer(model: string, threads: number, device = "cpu"): Promise<Server> {
  const { client, pid, stop } = await serve(["--threads", `${threads}`, "--device", device]);
  return {
    async score(requests, precision) {
      const scorer = { type: "model", model, precision } as const;
      const startedAt = performance.now();
      const answers = await Promise.all(requests.map((groups) => client.score({ scorer, groups })));
      const seconds = (performance.now() - startedAt) / 1000;
      const results = answers.flatMap(({ groups }) => groups.flatMap((group) => group.results));
      const scores = results.flatMap(({ steps, score, error }) => steps ?? score ?? assert.fail(error?.message));
      const total = (count: keyof Usage): number => answers.reduce((sum, { usage }) => sum + usage[count], 0);
      const tokens = total("input_tokens");
      return { seconds, scores, tokens, computedTokens: tokens - total("cached_tokens") };
    },
    residentBytes: () => residentBytesUnder(pid),
    stop,
  };
}

export async function residentBytesUnder(root: number): Promise<number> {
  const { stdout } = await promisify(execFile)("ps", ["-A", "-o", "pid=,ppid=,rss="]);
  const table = stdout.split("\n").map((line) => line.trim().split(/\s+/).map(Number));
  const family = new Set([root]);
  for (const member of family) for (const [pid = 0, parent] of table) if (parent === member) family.add(pid);
  return table.reduce((sum, [pid = 0, , kibibytes = 0]) => sum + (family.has(pid) ? 1024 * kibibytes : 0), 0);
}
