import { accessSync, constants, existsSync, statfsSync, statSync } from "node:fs";
import { dirname } from "node:path";
import { messageOf } from "../../shared/errors.ts";
import { formatBytes, MIB } from "../../shared/limits.ts";
import type { DataFolder } from "../platform/data-folder.ts";
import { examine, type Finding } from "./finding.ts";

const LITTLE_SPACE_BYTES = 1024 * MIB;

/** Only reads, so a folder that is missing stays missing. */
export function examineFolder(folder: DataFolder): Promise<Finding> {
  return examine("data folder", async () => {
    let nearest = folder.path;
    while (!existsSync(nearest)) nearest = dirname(nearest);
    const stats = statSync(nearest);
    if (!stats.isDirectory()) throw new Error(`${nearest} is not a folder. Choose another with --data.`);
    try {
      accessSync(nearest, constants.R_OK | constants.W_OK | constants.X_OK);
    } catch (error) {
      throw new Error(`${messageOf(error)}. Give this user the right to write there, or choose another with --data.`);
    }
    folder.checkFormat();
    const { bavail, bsize } = statfsSync(nearest);
    const free = formatBytes(Math.floor((bavail * bsize) / MIB) * MIB);
    if (bavail * bsize < LITTLE_SPACE_BYTES) {
      return { status: "note", detail: `${nearest} has only ${free} free. Make room before storing datasets.` };
    }
    if (nearest !== folder.path) return `${folder.path} will be made at first use, with ${free} free`;
    if (process.platform !== "win32" && folder.storedKey() && stats.mode & statSync(folder.keyPath).mode & 0o077) {
      return { status: "note", detail: `Other users may read the operator's key. Run chmod 700 on ${folder.path}.` };
    }
    return `${folder.path}, with ${free} free`;
  });
}
