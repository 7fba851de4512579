import { readdirSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import type { RunBatch, Statement } from "./sql-worker.ts";

// The same table as wrangler's, so that either can go on where the other stopped.
const CREATE_HISTORY = `CREATE TABLE IF NOT EXISTS d1_migrations (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  name TEXT UNIQUE,
  applied_at TIMESTAMP DEFAULT CURRENT_TIMESTAMP NOT NULL
)`;

export const NEWER_FOLDER = "a newer Rewardline wrote this data folder. Upgrade, or choose another folder with --data.";

/** Their names, the oldest first. */
export function migrationsIn(folder: string): string[] {
  return readdirSync(folder)
    .filter((name) => name.endsWith(".sql"))
    .sort();
}

/** Applies each new migration in one transaction with its row in the history. */
export async function applyMigrations(runBatch: RunBatch, folder: string): Promise<void> {
  const [, history = []] = await runBatch([[CREATE_HISTORY], ["SELECT name FROM d1_migrations"]]);
  const applied = history.map(({ name }) => `${name}`);
  const names = migrationsIn(folder);
  if (applied.some((name) => !names.includes(name))) throw new Error(NEWER_FOLDER);
  for (const name of names.filter((each) => !applied.includes(each))) {
    const statements = (await readFile(join(folder, name), "utf8")).split("--> statement-breakpoint");
    const record: Statement = ["INSERT INTO d1_migrations (name) VALUES (?)", name];
    await runBatch([...statements.map((sql): Statement => [sql]), record]);
  }
}
