import type { Database } from "@sqlite.org/sqlite-wasm";
import { formatBytes, formatCount, MIB } from "../../../shared/limits.ts";
import { excerpt } from "../verifier.ts";
import { bytesCell, type Cell, NULL_CELL, numberCell, type Row, type Rows } from "./cells.ts";
import type { Conditions, Runtime } from "./runtime.ts";

const MAX_HEAP_BYTES = 256 * MIB;
const MAX_DATABASE_BYTES = 64 * MIB;
const MAX_VALUE_BYTES = 16 * MIB;
const MAX_RESULT_BYTES = 64 * MIB;
const CELL_OVERHEAD_BYTES = 32;
const MAX_ROWS = 100_000;
/** Matching recurses once for each wildcard. */
const MAX_LIKE_PATTERN_BYTES = 1000;
const OUT_OF_MEMORY = `it needs more than ${formatBytes(MAX_HEAP_BYTES)} of memory`;

const RANDOM_FUNCTIONS = new Set(["random", "randomblob"]);
/** These show the engine's state rather than the data. */
const INNER_TABLES = new Set(["sqlite_stmt", "sqlite_dbpage", "dbstat", "bytecode", "tables_used"]);

/** The SQL is at fault. The message completes "It fails: ". */
export class SqlFailure extends Error {}

export interface Reading extends Conditions {
  floatDigits: number;
  /** Stop early, with this many rows. */
  enoughRows?: number;
}

/** Builds databases and queries them. One is open at a time, so that the heap's limit means the same for each. */
export class Engine {
  /** WebAssembly stopped in the middle of a call, so its memory can no longer be trusted. */
  isBroken = false;
  readonly #runtime: Runtime;
  readonly #statementSlot: number;
  #open: { database: Database; image?: Uint8Array } | undefined;

  constructor(runtime: Runtime) {
    this.#runtime = runtime;
    this.#statementSlot = runtime.sqlite.wasm.allocPtr(1);
    const database = this.#connect();
    // This limit is the whole instance's.
    database.exec(`PRAGMA hard_heap_limit = ${MAX_HEAP_BYTES}`);
    database.close();
  }

  /** Runs SQL that creates and fills tables, and gives the bytes of the database. */
  build(schema: string, conditions: Conditions): Uint8Array {
    const { capi, wasm } = this.#runtime.sqlite;
    return this.#guarded(() => {
      const database = this.#reconnect();
      const db = database.pointer as number;
      // Dumps have PRAGMAs, but some would outlast this database. Full-text and R*Tree tables read two.
      const authorize = (_: number, action: number, name: string | 0, value: string | 0): number => {
        if (action === capi.SQLITE_ATTACH) return capi.SQLITE_DENY;
        const isHarmless = !value && (name === "data_version" || name === "page_size");
        return action === capi.SQLITE_PRAGMA && !isHarmless ? capi.SQLITE_IGNORE : capi.SQLITE_OK;
      };
      capi.sqlite3_set_authorizer(db, authorize, 0);
      this.#runtime.begin(db, conditions);
      this.#withText(schema, (sql) => this.#expectOk(db, wasm.exports.sqlite3_exec(db, sql, 0, 0, 0)));
      if (!wasm.exports.sqlite3_get_autocommit(db)) this.#expectOk(db, capi.sqlite3_exec(db, "COMMIT", 0, 0, 0));
      wasm.exports.sqlite3_set_authorizer(db, 0, 0);
      if (
        Number(database.selectValue("SELECT page_count * page_size FROM pragma_page_count, pragma_page_size")) >
        MAX_DATABASE_BYTES
      )
        throw new SqlFailure(`the database is larger than ${formatBytes(MAX_DATABASE_BYTES)}`);
      return capi.sqlite3_js_db_export(db);
    });
  }

  /** Runs the first statement, which can only read. */
  query(image: Uint8Array, sql: string, reading: Reading): Rows {
    const { wasm } = this.#runtime.sqlite;
    return this.#guarded(() => {
      const db = this.#open?.image === image ? (this.#open.database.pointer as number) : this.#load(image);
      this.#runtime.begin(db, reading);
      this.#withText(sql, (text) =>
        this.#expectOk(db, wasm.exports.sqlite3_prepare_v2(db, text, -1, this.#statementSlot, 0)),
      );
      const statement = wasm.peekPtr(this.#statementSlot);
      try {
        if (!wasm.exports.sqlite3_stmt_readonly(statement)) throw new SqlFailure("it may only read");
        if (wasm.exports.sqlite3_bind_parameter_count(statement) > 0) throw new SqlFailure("it has a parameter");
        return this.#read(db, statement, reading);
      } finally {
        wasm.exports.sqlite3_finalize(statement);
      }
    });
  }

  #connect(): Database {
    const { capi, oo1 } = this.#runtime.sqlite;
    const database = new oo1.DB(":memory:");
    // As in Python's sqlite3, a double-quoted word that names no column is a string.
    capi.sqlite3_db_config(database, capi.SQLITE_DBCONFIG_DQS_DML, 1, 0);
    capi.sqlite3_db_config(database, capi.SQLITE_DBCONFIG_DQS_DDL, 1, 0);
    capi.sqlite3_limit(database, capi.SQLITE_LIMIT_ATTACHED, 0);
    capi.sqlite3_limit(database, capi.SQLITE_LIMIT_LENGTH, MAX_VALUE_BYTES);
    capi.sqlite3_limit(database, capi.SQLITE_LIMIT_LIKE_PATTERN_LENGTH, MAX_LIKE_PATTERN_BYTES);
    return database;
  }

  #reconnect(): Database {
    this.#open?.database.close();
    this.#open = { database: this.#connect() };
    return this.#open.database;
  }

  #load(image: Uint8Array): number {
    const { capi, wasm } = this.#runtime.sqlite;
    const database = this.#reconnect();
    const db = database.pointer as number;
    const flags = capi.SQLITE_DESERIALIZE_FREEONCLOSE | capi.SQLITE_DESERIALIZE_READONLY;
    const { length } = image;
    if (length > 0)
      this.#expectOk(db, capi.sqlite3_deserialize(db, "main", wasm.allocFromTypedArray(image), length, length, flags));
    const allows = (action: number, first: string | 0, second: string | 0): boolean => {
      if (action === capi.SQLITE_READ) return !INNER_TABLES.has(`${first}`.toLowerCase());
      if (action === capi.SQLITE_FUNCTION) return !RANDOM_FUNCTIONS.has(`${second}`);
      if (action === capi.SQLITE_PRAGMA) return first === "data_version";
      return action === capi.SQLITE_SELECT || action === capi.SQLITE_RECURSIVE;
    };
    capi.sqlite3_set_authorizer(
      db,
      (_, action, first, second) => (allows(action, first, second) ? capi.SQLITE_OK : capi.SQLITE_DENY),
      0,
    );
    this.#open = { database, image };
    return db;
  }

  #read(db: number, statement: number, { floatDigits, enoughRows }: Reading): Rows {
    const { capi, wasm } = this.#runtime.sqlite;
    const width: number = wasm.exports.sqlite3_column_count(statement);
    const rows: Row[] = [];
    let bytes = 0;
    while (rows.length !== enoughRows) {
      const code = wasm.exports.sqlite3_step(statement);
      if (code === capi.SQLITE_DONE) break;
      if (code !== capi.SQLITE_ROW) this.#expectOk(db, code);
      if (rows.length === MAX_ROWS) throw new SqlFailure(`it gives more than ${formatCount(MAX_ROWS)} rows`);
      const row: Row = [];
      for (let column = 0; column < width; column++) {
        const cell = this.#cell(statement, column, floatDigits);
        bytes += cell.length + CELL_OVERHEAD_BYTES;
        if (bytes > MAX_RESULT_BYTES) throw new SqlFailure(`it gives more than ${formatBytes(MAX_RESULT_BYTES)}`);
        row.push(cell);
      }
      rows.push(row);
    }
    return { width, rows };
  }

  #cell(statement: number, column: number, floatDigits: number): Cell {
    const { capi, wasm } = this.#runtime.sqlite;
    const type = wasm.exports.sqlite3_column_type(statement, column);
    if (type === capi.SQLITE_NULL) return NULL_CELL;
    if (type === capi.SQLITE_INTEGER)
      return numberCell(wasm.exports.sqlite3_column_int64(statement, column), floatDigits);
    if (type === capi.SQLITE_FLOAT)
      return numberCell(wasm.exports.sqlite3_column_double(statement, column), floatDigits);
    const start = wasm.exports.sqlite3_column_blob(statement, column);
    const length = wasm.exports.sqlite3_column_bytes(statement, column);
    if (start === 0 && length > 0) throw new SqlFailure(OUT_OF_MEMORY);
    return bytesCell(type === capi.SQLITE_TEXT ? "text" : "blob", Buffer.from(wasm.heap8u().buffer, start, length));
  }

  #withText(text: string, use: (pointer: number) => void): void {
    const { wasm } = this.#runtime.sqlite;
    const pointer = wasm.allocFromTypedArray(new TextEncoder().encode(`${text}\0`));
    try {
      use(pointer);
    } finally {
      wasm.dealloc(pointer);
    }
  }

  #expectOk(db: number, code: number): void {
    const { capi } = this.#runtime.sqlite;
    if (code === capi.SQLITE_OK) return;
    if (code === capi.SQLITE_INTERRUPT) throw new SqlFailure("it takes too many steps");
    if (code === capi.SQLITE_NOMEM) throw new SqlFailure(OUT_OF_MEMORY);
    throw new SqlFailure(excerpt(capi.sqlite3_errmsg(db)));
  }

  #guarded<Done>(work: () => Done): Done {
    try {
      return work();
    } catch (error) {
      if (error instanceof SqlFailure) throw error;
      if (error instanceof this.#runtime.sqlite.SQLite3Error) throw new SqlFailure(excerpt(error.message));
      this.isBroken = true;
      if (error instanceof RangeError) throw new SqlFailure("it is nested too deeply");
      if (error instanceof this.#runtime.sqlite.WasmAllocError) throw new SqlFailure(OUT_OF_MEMORY);
      throw error;
    }
  }
}
