import { createHash } from "node:crypto";
import { createReadStream } from "node:fs";
import { realpath, stat } from "node:fs/promises";
import { join } from "node:path";

const LFS_BLOB = /[\\/]blobs[\\/]([0-9a-f]{64})$/;

export function sha256(text: string): string {
  return createHash("sha256").update(text).digest("hex");
}

async function hashFile(path: string): Promise<string> {
  // The hub's cache names a large file by its SHA-256, which was checked when it was downloaded.
  const named = LFS_BLOB.exec(await realpath(path))?.[1];
  if (named) return named;
  const hash = createHash("sha256");
  for await (const chunk of createReadStream(path, { highWaterMark: 2 ** 20 })) hash.update(chunk);
  return hash.digest("hex");
}

/** Depends on the files' names and content alone, so a copy of a checkpoint has the same digest. */
export async function digestOf(folder: string, names: string[]): Promise<string> {
  const lines = [];
  for (const name of names.toSorted()) lines.push(`${await hashFile(join(folder, name))}  ${name}\n`);
  return sha256(lines.join(""));
}

/** Differs after any of the files is written, replaced, added or removed, and costs no reading. */
export async function stampOf(folder: string, names: string[]): Promise<string> {
  const entries = await Promise.all(names.map((name) => stat(join(folder, name)).catch(() => undefined)));
  return entries.map((entry) => entry && `${entry.ino}/${entry.size}/${entry.mtimeMs}/${entry.ctimeMs}`).join();
}
