// The process that runs the edge on workerd. It is apart from the launcher so that it can still end workerd
// when the launcher is killed outright.
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import type { Readable } from "node:stream";
import { fileURLToPath } from "node:url";
import { Miniflare } from "miniflare";
import { messageOf } from "../../shared/errors.ts";
import { applyMigrations } from "./migrations.ts";
import type { SignInBindings } from "./sign-in-link.ts";
import { sqlWorker } from "./sql-worker.ts";
import type { StripeBindings } from "./stripe-variables.ts";
import { setV8Flags } from "./v8-flags.ts";

export interface EdgeHostOptions {
  storageFolder: string;
  bindings: Record<"OPERATOR_KEY_SHA256" | "EDGE_URL" | "WORKER_TOKEN" | "SEALING_KEY", string> &
    Partial<Record<"WORKER_URL" | "WORKER_POOLS" | "WORKER_WAIT_SECONDS", string>> &
    StripeBindings &
    Partial<SignInBindings>;
}

const { storageFolder, bindings }: EdgeHostOptions = JSON.parse(process.env.REWARDLINE_EDGE ?? "");
const built = (path: string): string => fileURLToPath(new URL(path, import.meta.url));

const edge = {
  ...JSON.parse(await readFile(built("edge-options.json"), "utf8")),
  name: "rewardline",
  modules: [{ type: "ESModule", path: built("edge/index.js") }],
  modulesRoot: built("edge"),
  bindings,
  // The edge forwards no caller's headers, and this would take each of its fetches through one more isolate.
  stripCfConnectingIp: false,
  // This socket leads straight to the edge, past Miniflare's own routes, which take no key.
  unsafeDirectSockets: [{ host: "127.0.0.1", port: 0 }],
};
const sql = sqlWorker(edge.d1Databases);

// V8 does not count the native memory that a dead request holds in workerd, and frees it only in a full collection.
// Left alone, it runs so few that a busy edge grows by hundreds of megabytes.
setV8Flags(["--gc-global", "--max-semi-space-size=8"]);
const miniflare = new Miniflare({
  workers: [sql.options, edge],
  host: "127.0.0.1",
  port: 0,
  cf: false,
  handleRuntimeStdio(stdout: Readable, stderr: Readable) {
    stderr.pipe(process.stderr);
    // Miniflare does not report that workerd has died. Ending this process has the launcher start both again.
    stdout.on("end", () => void stop(1)).pipe(process.stderr);
  },
  d1Persist: join(storageFolder, "d1"),
  r2Persist: join(storageFolder, "r2"),
  durableObjectsPersist: join(storageFolder, "durable-objects"),
});

async function stop(status: number): Promise<void> {
  await miniflare.dispose().finally(() => process.exit(status));
}
process.on("disconnect", () => void stop(0));

try {
  await applyMigrations(sql.on(miniflare), built("../migrations"));
  const { origin } = await miniflare.unsafeGetDirectURL(edge.name);
  process.send?.(origin, undefined, undefined, (error) => error && stop(0));
} catch (error) {
  console.error(`The edge could not start: ${messageOf(error)}`);
  await stop(1);
}
