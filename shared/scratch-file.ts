// For the worker and the command. The edge has no files, and must not import it.
import { randomUUID } from "node:crypto";
import { type FileHandle, open, unlink } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";

/** It has no name, so not even a kill leaves it behind. */
export async function scratchFile(): Promise<FileHandle> {
  const path = join(tmpdir(), `rewardline-${randomUUID()}`);
  const file = await open(path, "wx+", 0o600);
  await unlink(path);
  return file;
}
