import { once } from "node:events";
import { Command, Option } from "commander";
import { DASHBOARD_PATH } from "../../shared/dashboard.ts";
import { formatBytes } from "../../shared/limits.ts";
import { DEFAULT_PORT } from "../client/rewardline.ts";
import { keyFromEnvironment } from "../platform/connect.ts";
import { DataFolder } from "../platform/data-folder.ts";
import { DEFAULT_WORKER } from "../platform/defaults.ts";
import { type LaunchOptions, launch, type Platform } from "../platform/launch.ts";
import { newSignInLink } from "../platform/sign-in-link.ts";
import { byteSize, dataOption, wholeNumber } from "./arguments.ts";
import { runExample } from "./example.ts";

interface ServeOptions {
  port?: number;
  host: string;
  data: string;
  threads: number;
  memory: number;
  cache: number;
  maxQueue: number;
  python: string;
  allowPrivateEndpoints?: boolean;
  example?: boolean;
}

export function serveCommand(signal: AbortSignal): Command {
  const size = (flags: string, description: string, bytes: number): Option =>
    new Option(flags, description).argParser(byteSize).default(bytes, formatBytes(bytes));
  return new Command("serve")
    .description("start the edge and a worker")
    .option("--port <n>", `the port, or 0 for any free one (default: ${DEFAULT_PORT})`, wholeNumber(0, 65_535))
    .option("--host <host>", "the address to listen on", "127.0.0.1")
    .addOption(dataOption())
    .option(
      "--threads <n>",
      "threads for inference, and checks of one request at once",
      wholeNumber(1, 1024),
      DEFAULT_WORKER.threads,
    )
    .addOption(size("--memory <size>", "the budget for models, inputs and the cache", DEFAULT_WORKER.memoryBytes))
    .addOption(size("--cache <size>", "the most that the prefix cache keeps", DEFAULT_WORKER.cacheBytes))
    .option(
      "--max-queue <n>",
      "completions of one account that may wait",
      wholeNumber(1),
      DEFAULT_WORKER.maxQueuedCompletions,
    )
    .option("--python <path>", "the interpreter for Python programs (REWARDLINE_PYTHON)", DEFAULT_WORKER.python)
    .option("--allow-private-endpoints", "let endpoints be at private addresses (REWARDLINE_ALLOW_PRIVATE_ENDPOINTS=1)")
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
  const { host, threads, memory: memoryBytes, cache: cacheBytes, maxQueue: maxQueuedCompletions } = options;
  const { python, allowPrivateEndpoints: allowsPrivateEndpoints = DEFAULT_WORKER.allowsPrivateEndpoints } = options;
  const worker = { threads, memoryBytes, cacheBytes, maxQueuedCompletions, python, allowsPrivateEndpoints };
  // A service's output is a log, and with a key from the environment it holds nothing that lets its readers in.
  const link = !givenKey || process.stdout.isTTY || options.example ? newSignInLink() : undefined;
  const port = options.port ?? DEFAULT_PORT;
  const platform = await listen({ folder, key, host, port, worker, signIn: link?.bindings }, options);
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
    const { code, message } = error as NodeJS.ErrnoException;
    // The example prints its own URL, so any port will do for it.
    if (code === "EADDRINUSE" && example && port === undefined) return launch({ ...launchOptions, port: 0 });
    throw new Error(`Cannot listen (${message}). Choose another --port or --host.`);
  }
}
