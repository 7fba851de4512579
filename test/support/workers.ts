import { type Environment, isolated, jsonLines, startCommand } from "./command.ts";
import { startPlatform } from "./platform.ts";
import { descendants } from "./processes.ts";

export const TOKEN = "worker-token-for-tests";

export type TestWorker = Awaited<ReturnType<typeof startWorker>>;

/** The built `rewardline worker`. Give it the URL of an earlier one to take that one's place. */
export async function startWorker({ args = [] as string[], env = {} as Environment, at = "http://any:0" } = {}) {
  const command = startCommand(
    ["worker", "--threads", "1", "--allow-private-endpoints", ...args],
    isolated({ REWARDLINE_WORKER_TOKEN: TOKEN, PORT: new URL(at).port, ...env }),
  );
  const [url] = await command.printed(/http:\/\/[\d.]+:\d+/);
  const [serving] = descendants(command.pid, "worker.js");
  const get = (path: string, token = TOKEN) =>
    fetch(url + path, { headers: token ? { authorization: `Bearer ${token}` } : {} });
  return {
    ...{ ...command, url, get },
    /** To the process that serves, and not to the command that started it. */
    signal: (name: NodeJS.Signals) => process.kill(serving, name),
    logged: () => jsonLines(command.output.stderr.replace(/[^\n]*$/, "")),
    /** The value of one series, or 0. */
    async metric(series: string) {
      const lines = (await (await get("/metrics")).text()).split("\n");
      return Number(lines.find((line) => line.startsWith(`${series} `))?.slice(series.length) ?? 0);
    },
  };
}

/** Each of `workers` is a value of `--worker`. */
export function startEdge(workers: string[], args: string[] = [], token = TOKEN) {
  return startPlatform({
    args: [...workers.flatMap((worker) => ["--worker", worker]), ...args],
    env: isolated({ REWARDLINE_WORKER_TOKEN: token }),
  });
}
