import { mkdtempSync, readdirSync, readFileSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll } from "vitest";

const root = mkdtempSync(join(tmpdir(), "rewardline-test-"));
afterAll(() => rmSync(root, { recursive: true, force: true }));

/** A new empty folder, removed when the test file is done. */
export function scratchFolder() {
  return mkdtempSync(join(root, "folder-"));
}

export function filesIn(folder: string) {
  const paths = readdirSync(folder, { recursive: true }) as string[];
  return paths.filter((path) => statSync(join(folder, path), { throwIfNoEntry: false })?.isFile());
}

/** The files under these folders that hold the text. */
export function filesWith(text: string, ...folders: string[]) {
  const paths = folders.flatMap((folder) => filesIn(folder).map((path) => join(folder, path)));
  return paths.filter((path) => {
    try {
      return readFileSync(path).includes(text);
    } catch (error) {
      // A running platform may delete a blob between the listing and the read.
      if (error.code === "ENOENT") return false;
      throw error;
    }
  });
}
