// A kept folder is one file: Brotli of JSON, with what its users saw, and its own and its model's files in base64.
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { homedir, tmpdir } from "node:os";
import { dirname, join, sep } from "node:path";
import { brotliCompressSync, brotliDecompressSync, constants } from "node:zlib";
import { Miniflare } from "miniflare";
import { expect } from "vitest";
import { type RunBatch, sqlWorker } from "../../cli/platform/sql-worker.ts";
import { filesIn, filesWith, scratchFolder } from "../support/scratch.ts";
import type { Contents } from "./fill-folder.ts";

const NEVER = Date.UTC(2200, 0);

/** Opens the D1 and R2 of a folder that nothing is running on. */
export async function withStorage<Done>(data: string, use: (run: RunBatch, miniflare: Miniflare) => Promise<Done>) {
  const sql = sqlWorker({ DB: "rewardline" });
  const [d1Persist, r2Persist] = ["d1", "r2"].map((name) => join(data, "storage", name));
  const miniflare = new Miniflare({ ...sql.options, cf: false, r2Buckets: ["rewardline"], d1Persist, r2Persist });
  return use(sql.on(miniflare), miniflare).finally(() => miniflare.dispose());
}

/** Kept answers last a day, and an upload in parts a week. A kept folder is opened long after that. */
async function postponeExpiries(run: RunBatch, miniflare: Miniflare) {
  const blobs = await miniflare.getR2Bucket("rewardline");
  const [long] = await run([["SELECT blob FROM kept_answers WHERE blob IS NOT NULL"]]);
  expect(long).not.toEqual([]);
  for (const blob of long.map((row) => `${row.blob}`)) {
    const renamed = blob.replace(/\/\d{13}/, `/${NEVER}`);
    await blobs.put(renamed, await (await blobs.get(blob)).text());
    await run([["UPDATE kept_answers SET blob = ? WHERE blob = ?", renamed, blob]]);
  }
  await run([
    [`UPDATE kept_answers SET expires_at = ${NEVER}`],
    [`UPDATE datasets SET due_at = ${NEVER} WHERE status = 'uploading'`],
  ]);
}

export async function keep(file: string, data: string, modelFolder: string, contents: Contents) {
  await withStorage(data, postponeExpiries);
  for (const path of [process.cwd(), homedir() + sep, tmpdir() + sep]) expect(filesWith(path, data)).toEqual([]);
  const packed = (folder: string) =>
    filesIn(folder).map((path) => [path.replaceAll(sep, "/"), readFileSync(join(folder, path), "base64")]);
  const text = JSON.stringify({ contents, data: packed(data), model: packed(modelFolder) });
  writeFileSync(file, brotliCompressSync(text, { params: { [constants.BROTLI_PARAM_LGWIN]: 24 } }));
}

export function unpack(file: string) {
  const { contents, data, model } = JSON.parse(brotliDecompressSync(readFileSync(file)).toString());
  function unpacked(files: string[][]) {
    const folder = scratchFolder();
    for (const [path, bytes] of files) {
      mkdirSync(dirname(join(folder, path)), { recursive: true });
      writeFileSync(join(folder, path), bytes, "base64");
    }
    return folder;
  }
  return { contents: contents as Contents, data: unpacked(data), modelFolder: unpacked(model) };
}
