import loadSqlite, { type Sqlite3Static } from "@sqlite.org/sqlite-wasm";
import { MIB } from "../../../shared/limits.ts";

const UNIX_EPOCH_JULIAN_MS = 210_866_760_000_000;
const STACK_BYTES = 16 * MIB;
const STEPS_PER_CALLBACK = 10_000;

/** What a run may depend on, besides its SQL and its database. */
export interface Conditions {
  nowMs: number;
  /** Of SQLite's virtual machine. Counting them ends a runaway query at the same point under any load. */
  maxSteps: number;
}

/** An instance of SQLite that has no clock, time zone or entropy of its own. */
export class Runtime {
  readonly sqlite: Sqlite3Static;
  readonly #onProgress: number;
  #nowMs = 0;
  #stepsLeft = 0;

  static async load(): Promise<Runtime> {
    // The library prints the SQL that fails, which is a user's text. It reads and then deletes this global.
    const ignore = (): void => {};
    Object.assign(globalThis, { sqlite3ApiConfig: { debug: ignore, log: ignore, warn: ignore, error: ignore } });
    // The modifier 'localtime' asks Node.
    process.env.TZ = "UTC";
    return new Runtime(await loadSqlite());
  }

  private constructor(sqlite: Sqlite3Static) {
    const { capi, wasm } = sqlite;
    this.sqlite = sqlite;
    // The library's own stack is small, and a deep query would overflow it silently, into SQLite's static data.
    // This one outlasts V8's, whose overflow throws.
    wasm.exports._emscripten_stack_restore(wasm.exports.emscripten_builtin_memalign(16, STACK_BYTES) + STACK_BYTES);
    this.#onProgress = wasm.installFunction("i(p)", () => {
      this.#stepsLeft -= STEPS_PER_CALLBACK;
      return Number(this.#stepsLeft < 0);
    });
    new capi.sqlite3_vfs(capi.sqlite3_vfs_find(null)).installMethods({
      xCurrentTimeInt64: (_vfs: number, out: number) => {
        wasm.poke64(out, BigInt(UNIX_EPOCH_JULIAN_MS + this.#nowMs));
        return 0;
      },
      xRandomness: (_vfs: number, bytes: number, out: number) => {
        wasm.heap8u().fill(0, out, out + bytes);
        return bytes;
      },
    });
  }

  /** Starts a run on this connection afresh, whatever ran before. */
  begin(db: number, { nowMs, maxSteps }: Conditions): void {
    this.#nowMs = nowMs;
    this.#stepsLeft = maxSteps;
    this.sqlite.wasm.exports.sqlite3_progress_handler(db, STEPS_PER_CALLBACK, this.#onProgress, 0);
    // Asking for no bytes makes the generator take its seed again.
    this.sqlite.wasm.exports.sqlite3_randomness(0, 0);
  }
}
