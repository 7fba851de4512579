import { createHash } from "node:crypto";
import { join } from "node:path";
import { Miniflare } from "miniflare";
import { applyMigrations } from "../../cli/platform/migrations.ts";
import { sqlWorker } from "../../cli/platform/sql-worker.ts";
import { scratchFolder } from "./scratch.ts";

/** A new data folder in whose D1 database these statements have run. */
export async function dataFolderWith(...statements: string[]) {
  const data = scratchFolder();
  const sql = sqlWorker({ DB: "rewardline" });
  const miniflare = new Miniflare({ ...sql.options, cf: false, d1Persist: join(data, "storage", "d1") });
  try {
    await applyMigrations(sql.on(miniflare), "migrations");
    await sql.on(miniflare)(statements.map((statement) => [statement]));
  } finally {
    await miniflare.dispose();
  }
  return data;
}

/** Statements that add an account whose key is its name. */
export function account(name: string) {
  const hash = createHash("sha256").update(name).digest("hex");
  return [
    `INSERT INTO accounts (id, name) VALUES ('${name}', '${name}')`,
    `INSERT INTO api_keys (key_sha256, account_id) VALUES ('${hash}', '${name}')`,
  ];
}
