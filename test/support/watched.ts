import { cpSync, symlinkSync } from "node:fs";
import { join, resolve } from "node:path";
import { build } from "esbuild";
import { editJson, readJson } from "./checkpoints.ts";
import { scratchFolder } from "./scratch.ts";

/** A copy of the built command whose edge is watched. Its messages take turns to be delivered so many times each. */
export async function watchedCommand(copies = [1]) {
  const root = scratchFolder();
  cpSync("dist", join(root, "dist"), { recursive: true });
  for (const name of ["node_modules", "migrations", "package.json"]) symlinkSync(resolve(name), join(root, name));
  await build({
    entryPoints: ["test/support/watched-edge.ts"],
    outfile: join(root, "dist/edge/index.js"),
    ...{ bundle: true, format: "esm", external: ["cloudflare:*", "node:*"] },
    define: { COPIES: JSON.stringify(copies) },
  });
  const options = join(root, "dist/edge-options.json");
  editJson(options, { compatibilityFlags: [...readJson(options).compatibilityFlags, "nodejs_als"] });
  return join(root, "dist/rewardline.js");
}

/** What a watched edge has seen. `blobs` has the first thousand names. */
export const seenBy = async ({ url }: { url: string }) => (await fetch(`${url}/watched`)).json();
