import { randomBytes } from "node:crypto";
import { closeSync, existsSync, mkdirSync, openSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { tryLock } from "fs-native-extensions";
import { migrationsIn, NEWER_FOLDER } from "./migrations.ts";

export const DEFAULT_DATA_FOLDER = join(homedir(), ".rewardline");

/** Where a local platform keeps its database and its keys. */
export class DataFolder {
  readonly path: string;
  readonly storagePath: string;
  readonly keyPath: string;
  readonly #urlPath: string;
  #lock: number | undefined;

  constructor(path: string) {
    this.path = resolve(path);
    this.storagePath = join(this.path, "storage");
    this.keyPath = join(this.path, "operator-key");
    this.#urlPath = join(this.path, "url");
  }

  /**
   * Takes the folder, unless another process has it. The lock is the system's, so it ends with this process.
   * Throws for a folder that a newer version has used.
   */
  tryOwn(): boolean {
    mkdirSync(this.path, { recursive: true, mode: 0o700 });
    const lock = openSync(join(this.path, "lock"), "a+");
    if (!tryLock(lock)) {
      closeSync(lock);
      return false;
    }
    try {
      this.#markFormat();
    } catch (error) {
      closeSync(lock);
      throw error;
    }
    this.#lock = lock;
    rmSync(this.#urlPath, { force: true });
    return true;
  }

  /** Whether a process owns the folder. It writes nothing. */
  isInUse(): boolean {
    const path = join(this.path, "lock");
    if (!existsSync(path)) return false;
    const lock = openSync(path, "r");
    const isFree = tryLock(lock, { shared: true });
    closeSync(lock);
    return !isFree;
  }

  /** Throws for a folder that a newer version has used. It writes nothing. */
  checkFormat(): void {
    const found = readIfPresent(join(this.path, "format"));
    if (found && !knownFormats().includes(found)) throw new Error(`${this.path} was left as it is: ${NEWER_FOLDER}`);
  }

  disown(): void {
    if (this.#lock === undefined) return;
    rmSync(this.#urlPath, { force: true });
    closeSync(this.#lock);
    this.#lock = undefined;
  }

  /** Lets other commands attach to this process's platform. */
  publishUrl(url: string): void {
    writeWhole(this.#urlPath, url);
  }

  publishedUrl(): string | undefined {
    return readIfPresent(this.#urlPath);
  }

  storedKey(): string | undefined {
    return readIfPresent(this.keyPath);
  }

  storeNewKey(): string {
    const key = newKey();
    writeWhole(this.keyPath, key);
    return key;
  }

  /** The key that encrypts stored secrets. It is made once, since they open with no other. */
  sealingKey(): string {
    const path = join(this.path, "sealing-key");
    const stored = readIfPresent(path);
    if (stored) return stored;
    const key = randomBytes(32).toString("hex");
    writeWhole(path, key);
    return key;
  }

  /** The database knows its migrations too, but opening it writes to it, and sets its jobs going. */
  #markFormat(): void {
    const path = join(this.path, "format");
    this.checkFormat();
    const latest = knownFormats().at(-1) ?? "";
    if (readIfPresent(path) !== latest) writeWhole(path, latest);
  }
}

function knownFormats(): string[] {
  return migrationsIn(fileURLToPath(new URL("../migrations", import.meta.url)));
}

export function newKey(): string {
  return `rl_${randomBytes(24).toString("hex")}`;
}

function readIfPresent(path: string): string | undefined {
  return (existsSync(path) && readFileSync(path, "utf8").trim()) || undefined;
}

function writeWhole(path: string, line: string): void {
  writeFileSync(`${path}.partial`, `${line}\n`, { mode: 0o600, flush: true });
  renameSync(`${path}.partial`, path);
}
