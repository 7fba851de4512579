import { readdirSync, readFileSync } from "node:fs";
import initSqlite from "@sqlite.org/sqlite-wasm";

const sqlite = await initSqlite();
// It would print each constraint that fails, and the tests make many fail.
sqlite.config.warn = () => {};

export interface Call {
  isWrite: boolean;
  /** Runs it in SQLite, as one transaction. */
  land(): { value: unknown } | { error: unknown };
  resolve(value: unknown): void;
  reject(error: unknown): void;
}

/**
 * SQLite with the real migrations, behind D1's interface. Calls wait in `calls` for a test to decide their fate,
 * which the real D1 does not allow.
 */
export function faultyD1() {
  const db = new sqlite.oo1.DB(":memory:");
  for (const name of readdirSync("migrations").sort()) {
    if (name.endsWith(".sql")) db.exec(readFileSync(`migrations/${name}`, "utf8"));
  }
  const prepared = new Map();
  function rows(sql: string, params: unknown[] = []): Record<string, number | string | null>[] {
    const statement = prepared.get(sql) ?? prepared.set(sql, db.prepare(sql)).get(sql);
    try {
      if (params.length > 0) statement.bind(params);
      const found = [];
      while (statement.step()) found.push(statement.get({}));
      return found;
    } finally {
      sqlite.capi.sqlite3_reset(statement.pointer);
      statement.reset();
    }
  }

  function connect(send: (call: Call) => void) {
    const batch = (statements: { sql: string; params: unknown[] }[]) =>
      new Promise<{ results: object[]; meta: object }[]>((resolve, reject) => {
        const run = ({ sql, params }) => ({ results: rows(sql, params), meta: { changes: db.changes() } });
        function land() {
          try {
            return { value: db.transaction(() => statements.map(run)) };
          } catch (error) {
            return { error };
          }
        }
        send({ isWrite: !/^\s*select/i.test(statements[0].sql), land, resolve, reject } as Call);
      });
    const prepare = (sql: string) => ({
      bind(...params: unknown[]) {
        const all = async () => (await batch([{ sql, params }]))[0];
        return { sql, params, all, run: all, raw: async () => (await all()).results.map(Object.values) };
      },
    });
    return { batch, prepare } as never;
  }

  /** A connection on which nothing goes wrong. */
  const sound = connect((call) => {
    const outcome = call.land();
    if ("value" in outcome) call.resolve(outcome.value);
    else call.reject(outcome.error);
  });
  return { rows, exec: (sql: string) => void db.exec(sql), connect, sound };
}
