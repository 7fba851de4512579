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

/** Statements that add an account whose id and key are its name, with a million micro-units of credit. */
export function account(name: string) {
  const hash = createHash("sha256").update(name).digest("hex");
  const at = "'2026-01-01T00:00:00.000Z'";
  return [
    `INSERT INTO accounts VALUES ('${name}', '${name}', 0, 120000, 1024, 120000, ${at})`,
    `INSERT INTO api_keys VALUES ('key_${name}', '${hash}', '${name}', '', '', 'full', NULL, 0, ${at}, NULL, NULL)`,
    `INSERT INTO ledger VALUES ('${name}', 1, 'credit', 1000000, 1000000, ${at}, '', NULL, NULL, NULL, NULL, 0, 0, 0, 0, 0, 0)`,
  ];
}
