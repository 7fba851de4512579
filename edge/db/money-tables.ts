// Triggers, which drizzle cannot declare, are in migrations/0005_ledger_rules.sql. They keep the ledger append-only
// and each entry in step with the one before, and add every charge to `usage_days` and to its key.
import { sql } from "drizzle-orm";
import { check, index, integer, primaryKey, sqliteTable, text, uniqueIndex } from "drizzle-orm/sqlite-core";
import type { LedgerEntry } from "../../shared/schemas/ledger.ts";
import type { Prices } from "../../shared/schemas/prices.ts";

const counts = () => ({
  completions: integer().notNull(),
  input_tokens: integer().notNull(),
  cached_tokens: integer().notNull(),
  checks: integer().notNull(),
  sandbox_ms: integer().notNull(),
  endpoint_calls: integer().notNull(),
});

export const ledger = sqliteTable(
  "ledger",
  {
    account_id: text().notNull(),
    sequence: integer().notNull(),
    kind: text().$type<LedgerEntry["kind"]>().notNull(),
    amount_micros: integer().notNull(),
    balance_micros: integer().notNull(),
    created_at: text().notNull(),
    request_id: text().notNull(),
    reference: text(),
    note: text(),
    key_id: text(),
    scorer: text(),
    ...counts(),
  },
  (table) => [
    primaryKey({ columns: [table.account_id, table.sequence] }),
    uniqueIndex("ledger_reference").on(table.account_id, table.reference).where(sql`reference IS NOT NULL`),
    check("never_below_zero", sql`balance_micros >= 0`),
  ],
);

export const usageDays = sqliteTable(
  "usage_days",
  {
    account_id: text().notNull(),
    day: text().notNull(),
    key_id: text().notNull(),
    scorer: text().notNull(),
    requests: integer().notNull(),
    ...counts(),
    cost_micros: integer().notNull(),
  },
  (table) => [primaryKey({ columns: [table.account_id, table.day, table.key_id, table.scorer] })],
);

export const keptAnswers = sqliteTable(
  "kept_answers",
  {
    /** A hash of the caller's account and its Idempotency-Key. */
    id: text().primaryKey(),
    /** Whose Durable Object wrote it, and will delete it. */
    account_id: text().notNull(),
    request_hash: text().notNull(),
    /** One of these two is null. */
    body: text(),
    blob: text(),
    expires_at: integer().notNull(),
  },
  (table) => [index("kept_answers_expiry").on(table.account_id, table.expires_at)],
);

/** An item with no row has its default price. */
export const prices = sqliteTable("prices", {
  item: text().$type<keyof Prices>().primaryKey(),
  micros_per_million: integer().notNull(),
});

export const offers = sqliteTable("offers", {
  name: text().primaryKey(),
  model: text().notNull(),
  input_tokens: integer(),
  cached_tokens: integer(),
});
