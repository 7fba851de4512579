import { once } from "node:events";
import { Command } from "commander";
import { DASHBOARD_PATH } from "../../shared/dashboard.ts";
import { DEFAULT_WAIT_SECONDS, type WorkerPools } from "../../shared/worker-pools.ts";
import { DEFAULT_PORT } from "../client/rewardline.ts";
import { keyFromEnvironment } from "../platform/connect.ts";
import { DataFolder } from "../platform/data-folder.ts";
import { type LaunchOptions, launch, type Platform } from "../platform/launch.ts";
import { newSignInLink } from "../platform/sign-in-link.ts";
import { dataOption, wholeNumber } from "./arguments.ts";
import { runExample } from "./example.ts";
import { addToPools, urlArgument } from "./pool-argument.ts";
import { type WorkerFlags, withWorkerFlags, workerOf, workerToken } from "./worker-flags.ts";

interface ServeOptions extends WorkerFlags {
  port?: number;
  host: string;
  data: string;
  worker?: WorkerPools;
  workerWaitSeconds: number;
  edgeUrl?: string;
  example?: boolean;
}

export function serveCommand(signal: AbortSignal): Command {
  const command = new Command("serve")
    .description("start the edge and a worker")
    .option("--port <n>", `the port, or 0 for any free one (default: ${DEFAULT_PORT})`, wholeNumber(0, 65_535))
    .option("--host <host>", "the address to listen on", "127.0.0.1")
    .addOption(dataOption());
  return withWorkerFlags(command)
    .option(
      "--worker <[pool=]url>",
      "use an outside worker, for models, verifiers, one model, or all; repeatable",
      addToPools,
    )
    .option(
      "--worker-wait-seconds <n>",
      "how long a call waits for one to be ready",
      wholeNumber(1),
      DEFAULT_WAIT_SECONDS,
    )
    .option("--edge-url <url>", "where outside workers reach this edge, to read and write files", urlArgument)
    .option("--example", "score the example file once started")
    .action(async (options: ServeOptions) => {
      const folder = new DataFolder(options.data);
      if (!folder.tryOwn()) {
        const owner = folder.publishedUrl() ?? "another rewardline command";
        throw new Error(`${folder.path} is in use by ${owner}. Stop that, or choose another folder with --data.`);
      }
      try {
        await serve(folder, options, signal);
      } catch (error) {
        if (!signal.aborted) throw error;
      } finally {
        folder.disown();
      }
    });
}

async function serve(folder: DataFolder, options: ServeOptions, signal: AbortSignal): Promise<void> {
  const stopped = once(signal, "abort");
  const givenKey = keyFromEnvironment();
  const key = givenKey ?? folder.storedKey() ?? folder.storeNewKey();
  const { host, worker: pools, workerWaitSeconds: waitSeconds, edgeUrl } = options;
  const [worker, outside] = [workerOf(options), pools && { pools, token: workerToken(), waitSeconds, edgeUrl }];
  // A service's output is a log, and with a key from the environment it holds nothing that lets its readers in.
  const link = !givenKey || process.stdout.isTTY || options.example ? newSignInLink() : undefined;
  const port = options.port ?? DEFAULT_PORT;
  const platform = await listen({ folder, key, host, port, worker, outside, signIn: link?.bindings }, options);
  try {
    folder.publishUrl(platform.url);
    await Promise.race([platform.ready, stopped]);
    signal.throwIfAborted();
    console.log(`Rewardline is serving on ${platform.url}, with its API reference at /docs.`);
    console.log(givenKey ? "The operator's key is REWARDLINE_API_KEY." : `Operator key: ${key} (in ${folder.keyPath})`);
    if (options.example) await runExample(platform.url, key, !givenKey, signal);
    const note = link ? "signs you in once, within an hour" : "sign in with a key";
    console.log(`Dashboard: ${platform.url}${link?.path ?? DASHBOARD_PATH} (${note})`);
    if (options.example) console.log("Still serving. Ctrl-C stops it.");
    await Promise.race([platform.failed, stopped]);
  } finally {
    await platform.stop();
  }
}

async function listen(launchOptions: LaunchOptions, { port, example }: ServeOptions): Promise<Platform> {
  try {
    return await launch(launchOptions);
  } catch (error) {
    const { code, message, syscall } = error as NodeJS.ErrnoException;
    // The example prints its own URL, so any port will do for it.
    if (code === "EADDRINUSE" && example && port === undefined) return launch({ ...launchOptions, port: 0 });
    if (syscall !== "listen" && syscall !== "getaddrinfo") throw error;
    throw new Error(`Cannot listen (${message}). Choose another --port or --host.`);
  }
}
