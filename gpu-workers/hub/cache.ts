import { randomUUID } from "node:crypto";
import { copyFile, mkdir, open, readdir, readFile, rename, rm, stat, symlink, writeFile } from "node:fs/promises";
import { dirname, join, relative, sep } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { COMMIT } from "./names.ts";

const LOCK_POLL_MS = 100;
const NO_SYMLINKS = ["EPERM", "EACCES", "ENOSYS", "ENOTSUP", "EINVAL", "EISDIR"];

/** One model's folder in the cache, laid out as huggingface_hub does so that each sees the other's downloads. */
export class ModelCache {
  readonly #folder: string;
  readonly #locks: string;

  constructor(cache: string, model: string) {
    const name = `models--${model.replace("/", "--")}`;
    this.#folder = join(cache, name);
    this.#locks = join(cache, ".locks", name);
  }

  snapshot(commit: string): string {
    return join(this.#folder, "snapshots", commit);
  }

  blob(oid: string): string {
    return join(this.#folder, "blobs", oid);
  }

  // Python locks with flock, which on Linux does not exclude our kind of lock. So partial files and locks have
  // names of their own, and the two programs meet only at the atomic rename of a finished blob.
  partial(oid: string): string {
    return `${this.blob(oid)}.rewardline.incomplete`;
  }

  /** Runs `work` while no other call, in any process, works on this blob. A lock dies with its process. */
  async locked(oid: string, work: () => Promise<void>, whileWaiting?: () => Promise<void>): Promise<void> {
    await mkdir(this.#locks, { recursive: true });
    const lock = await open(join(this.#locks, `${oid}.rewardline.lock`), "a+");
    try {
      while (!(await acquire(lock.fd))) {
        await whileWaiting?.();
        await sleep(LOCK_POLL_MS);
      }
      await work();
    } finally {
      await lock.close();
    }
  }

  async commitOf(revision: string): Promise<string | undefined> {
    if (COMMIT.test(revision)) return revision;
    const commit = (await readFile(join(this.#folder, "refs", revision), "utf8").catch(absent))?.trim();
    return commit && COMMIT.test(commit) ? commit : undefined;
  }

  /** Writes nothing when nothing changed, so that a read-only cache works. */
  async record(revision: string, commit: string): Promise<void> {
    // huggingface_hub calls a cache corrupt when a ref has no snapshot folder.
    await mkdir(this.snapshot(commit), { recursive: true });
    if ((await this.commitOf(revision)) === commit) return;
    await replace(join(this.#folder, "refs", revision), (temporary) => writeFile(temporary, commit, { flush: true }));
  }

  async files(commit: string): Promise<string[]> {
    const folder = this.snapshot(commit);
    const paths = (await readdir(folder, { recursive: true }).catch(absent)) ?? [];
    const sizes = await Promise.all(paths.map((path) => sizeOf(join(folder, path))));
    return paths
      .filter((_, index) => sizes[index] !== undefined)
      .map((path) => path.replaceAll(sep, "/"))
      .sort();
  }

  /** Points a snapshot's file at its blob. Without symlinks, a fresh blob is moved there and an older one copied. */
  async link(oid: string, target: string, fresh: boolean): Promise<void> {
    const blob = this.blob(oid);
    try {
      await replace(target, (temporary) => symlink(relative(dirname(target), blob), temporary));
    } catch (error) {
      if (!NO_SYMLINKS.includes(codeOf(error))) throw error;
      await (fresh ? rename(blob, target) : replace(target, (temporary) => copyFile(blob, temporary)));
    }
  }
}

/** Undefined for what is absent, a folder, or a link to nothing. */
export async function sizeOf(path: string): Promise<number | undefined> {
  const stats = await stat(path).catch(absent);
  return stats?.isFile() ? stats.size : undefined;
}

async function acquire(fd: number): Promise<boolean> {
  const { tryLock } = await import("fs-native-extensions");
  try {
    return tryLock(fd);
  } catch (error) {
    // On Windows a held lock is thrown rather than returned.
    if (codeOf(error) === "EBUSY") return false;
    throw error;
  }
}

async function replace(path: string, create: (temporary: string) => Promise<void>): Promise<void> {
  const temporary = join(dirname(path), `${randomUUID()}.tmp`);
  await mkdir(dirname(path), { recursive: true });
  try {
    await create(temporary);
    await rename(temporary, path);
  } finally {
    await rm(temporary, { force: true });
  }
}

function absent(error: unknown): undefined {
  if (!["ENOENT", "ENOTDIR", "EISDIR"].includes(codeOf(error))) throw error;
}

export function codeOf(error: unknown): string {
  return error instanceof Error && "code" in error ? String(error.code) : "";
}
