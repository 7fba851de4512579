import { createHash } from "node:crypto";
import { mkdtempSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Miniflare } from "miniflare";
import { applyMigrations } from "../cli/platform/migrations.ts";
import { type Statement, sqlWorker } from "../cli/platform/sql-worker.ts";

export const CUSTOMER_KEY = "customer";
const CREDIT = 1e12;
const ROWS_A_STATEMENT = 50_000;

/** A new data folder with one account, which has credit and has made this many charges over a year. */
export async function folderWithCharges(charges: number): Promise<string> {
  const data = mkdtempSync(join(tmpdir(), "rewardline-bench-"));
  const sql = sqlWorker({ DB: "rewardline" });
  const miniflare = new Miniflare({ ...sql.options, cf: false, d1Persist: join(data, "storage", "d1") });
  const run = sql.on(miniflare);
  const hash = createHash("sha256").update(CUSTOMER_KEY).digest("hex");
  const chargesAfter = (done: number): Statement => [
    `WITH RECURSIVE n(i) AS (SELECT ${done + 1} UNION ALL SELECT i + 1 FROM n WHERE i < ${Math.min(done + ROWS_A_STATEMENT, charges)})
     INSERT INTO ledger SELECT 'customer', i + 1, 'charge', -2, ${CREDIT} - 2 * i,
       strftime('%Y-%m-%dT%H:%M:%fZ', '2025-01-01', (i * 365 / ${charges}) || ' days'),
       'req_' || lower(hex(randomblob(16))), NULL, NULL, 'key_customer', 'text', 1, 0, 0, 1, 0, 0 FROM n`,
  ];
  try {
    await applyMigrations(run, "migrations");
    await run([
      ["INSERT INTO accounts VALUES ('customer', 'customer', 0, 100000000, 1024, 0, '')"],
      ["INSERT INTO api_keys VALUES ('key_customer', ?, 'customer', '', '', 'full', NULL, 0, '', NULL, NULL)", hash],
      [
        `INSERT INTO ledger VALUES ('customer', 1, 'credit', ${CREDIT}, ${CREDIT}, '', '', NULL, NULL, NULL, NULL, 0, 0, 0, 0, 0, 0)`,
      ],
    ]);
    for (let done = 0; done < charges; done += ROWS_A_STATEMENT) await run([chargesAfter(done)]);
  } finally {
    await miniflare.dispose();
  }
  return data;
}
