// Builds dist/. It runs before most npm scripts, so it does nothing when no source has changed.
import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { cpSync, existsSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";

const SOURCES = ["cli", "edge", "gpu-workers", "scripts", "shared", "package.json", "tsconfig.json", "wrangler.toml"];
const STAMP = "dist/.sources";

function hashSources(): string {
  const hash = createHash("sha256");
  const visit = (path: string): void => {
    if (statSync(path).isFile()) hash.update(path).update(readFileSync(path));
    else for (const name of readdirSync(path).sort()) visit(join(path, name));
  };
  SOURCES.forEach(visit);
  return hash.digest("hex");
}

async function bundle(): Promise<void> {
  const { build } = await import("esbuild");
  const { buildDashboard } = await import("./build-dashboard.ts");
  const { dependencies } = JSON.parse(readFileSync("package.json", "utf8"));
  await build({
    entryPoints: { index: "edge/index.ts" },
    outdir: "dist/edge",
    bundle: true,
    format: "esm",
    conditions: ["workerd"],
    external: ["cloudflare:*"],
    define: { DASHBOARD: await buildDashboard() },
  });
  const forNode = { bundle: true, format: "esm", platform: "node", target: "node20" } as const;
  await build({
    entryPoints: {
      rewardline: "cli/main.ts",
      client: "cli/client/index.ts",
      "edge-host": "cli/platform/edge-host.ts",
      "text-trial": "gpu-workers/text/trial-main.ts",
      inference: "gpu-workers/inference/main.ts",
    },
    outdir: "dist",
    external: Object.keys(dependencies),
    ...forNode,
  });
  // The S3 SDK is bundled, since a user's install would take releases of its parts that need a later Node. Splitting
  // loads it on demand, and of its ES modules only what is used is kept.
  const withS3 = { splitting: true, mainFields: ["module", "main"], external: Object.keys(dependencies), ...forNode };
  await build({ entryPoints: { worker: "gpu-workers/main.ts" }, outdir: "dist", ...withS3 });
  await build({ entryPoints: ["gpu-workers/files/main.ts"], outdir: "dist/files", ...withS3 });
  await build({
    entryPoints: {
      main: "gpu-workers/verifiers/pool/main.ts",
      watchdog: "gpu-workers/verifiers/pool/watchdog.ts",
      "sandbox-trial": "cli/doctor/sandbox-trial.ts",
    },
    outdir: "dist/verifiers",
    // So that a process loads only the libraries of the verifiers that it runs.
    splitting: true,
    external: Object.keys(dependencies),
    ...forNode,
  });
  await build({
    entryPoints: ["program", "tests"].map((role) => `gpu-workers/verifiers/code/javascript/guest/${role}.ts`),
    outdir: "dist/verifiers/javascript",
    bundle: true,
    // These run inside QuickJS, as the body of a function.
    format: "iife",
    globalName: "guest",
    target: "es2023",
  });
  const filter = (path: string): boolean => !path.endsWith("__pycache__");
  cpSync("gpu-workers/verifiers/code/python/rewardline_sandbox", "dist/verifiers/rewardline_sandbox", {
    recursive: true,
    filter,
  });
}

/** Importing wrangler takes seconds, so its reading of wrangler.toml is saved for the launcher. */
async function saveEdgeOptions(): Promise<void> {
  Object.assign(process.env, {
    WRANGLER_SEND_METRICS: "false",
    WRANGLER_SEND_ERROR_REPORTS: "false",
    WRANGLER_HIDE_BANNER: "true",
  });
  const { unstable_getMiniflareWorkerOptions } = await import("wrangler");
  const { workerOptions } = unstable_getMiniflareWorkerOptions("wrangler.toml");
  const { compatibilityDate, compatibilityFlags, d1Databases, r2Buckets, durableObjects } = workerOptions;
  const { queueProducers, queueConsumers } = workerOptions;
  const options = {
    compatibilityDate,
    compatibilityFlags,
    d1Databases,
    r2Buckets,
    durableObjects,
    queueProducers,
    queueConsumers,
  };
  writeFileSync("dist/edge-options.json", JSON.stringify(options, null, 2));
}

const stamp = hashSources();
if (!existsSync(STAMP) || readFileSync(STAMP, "utf8") !== stamp) {
  rmSync("dist", { recursive: true, force: true });
  await bundle();
  await saveEdgeOptions();
  execFileSync(process.execPath, ["node_modules/typescript/bin/tsc", "-p", "cli/client"], { stdio: "inherit" });
  writeFileSync(STAMP, stamp);
}
