import { readdir, readFile } from "node:fs/promises";
import { join } from "node:path";
import type { Miniflare } from "miniflare";

type Database = Awaited<ReturnType<Miniflare["getD1Database"]>>;

// The same table as wrangler's, so that either can go on where the other stopped.
const CREATE_HISTORY = `CREATE TABLE IF NOT EXISTS d1_migrations (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  name TEXT UNIQUE,
  applied_at TIMESTAMP DEFAULT CURRENT_TIMESTAMP NOT NULL
)`;

/** Applies each new migration in one transaction with its row in the history. */
export async function applyMigrations(db: Database, folder: string): Promise<void> {
  const [, history] = await db.batch([db.prepare(CREATE_HISTORY), db.prepare("SELECT name FROM d1_migrations")]);
  const applied: string[] = history?.results.map((row: unknown) => (row as { name: string }).name) ?? [];
  const names = (await readdir(folder)).filter((name) => name.endsWith(".sql")).sort();
  if (applied.some((name) => !names.includes(name))) {
    throw new Error("a newer Rewardline wrote this data folder. Upgrade, or choose another folder with --data.");
  }
  for (const name of names.filter((each) => !applied.includes(each))) {
    const statements = (await readFile(join(folder, name), "utf8")).split("--> statement-breakpoint");
    const record = db.prepare("INSERT INTO d1_migrations (name) VALUES (?)").bind(name);
    await db.batch([...statements.map((statement) => db.prepare(statement)), record]);
  }
}
