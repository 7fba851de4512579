import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { basename, extname, resolve } from "node:path";
import { build, type Plugin } from "esbuild";
import { VIEW_STYLES } from "../shared/views/styles/index.ts";

const TYPES: Record<string, string> = {
  ".js": "text/javascript; charset=utf-8",
  ".css": "text/css; charset=utf-8",
  ".svg": "image/svg+xml",
};

/** Declaring a schema has no effect, so a module whose schemas go unused is left out, and zod with it. */
const pureSchemas: Plugin = {
  name: "pure-schemas",
  setup: ({ onResolve }) =>
    onResolve({ filter: /^\..*\/schemas\// }, ({ resolveDir, path }) => ({
      path: resolve(resolveDir, path),
      sideEffects: false,
    })),
};

/** The dashboard's files, as the JSON that edge/dashboard/server/assets.ts serves them from. */
export async function buildDashboard(): Promise<string> {
  const { outputFiles } = await build({
    entryPoints: ["edge/dashboard/main.tsx"],
    outdir: "dashboard",
    write: false,
    bundle: true,
    minify: true,
    format: "esm",
    banner: { css: VIEW_STYLES },
    plugins: [pureSchemas],
  });
  const icon = { path: "icon.svg", text: readFileSync("edge/dashboard/icon.svg", "utf8") };
  const files = Object.fromEntries(
    [...outputFiles, icon].map(({ path, text }) => [basename(path), { type: TYPES[extname(path)], text }]),
  );
  const version = createHash("sha256").update(JSON.stringify(files)).digest("hex").slice(0, 12);
  return JSON.stringify({ version, files });
}
