import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll } from "vitest";

const root = mkdtempSync(join(tmpdir(), "rewardline-test-"));
afterAll(() => rmSync(root, { recursive: true, force: true }));

/** A new empty folder, removed when the test file is done. */
export function scratchFolder() {
  return mkdtempSync(join(root, "folder-"));
}
