import { integer, primaryKey, sqliteTable, text } from "drizzle-orm/sqlite-core";
import type { Description } from "../../shared/schemas/description.ts";
import type { ScorerObject } from "../../shared/schemas/scorer.ts";

export const accounts = sqliteTable("accounts", {
  id: text().primaryKey(),
  name: text().notNull(),
});

export const apiKeys = sqliteTable("api_keys", {
  /** Keys are long and random, so a plain hash is enough. */
  key_sha256: text().primaryKey(),
  account_id: text()
    .notNull()
    .references(() => accounts.id),
});

export const models = sqliteTable("models", {
  name: text().primaryKey(),
  revision: text(),
  digest: text().notNull(),
  architecture: text().notNull(),
  format: text().notNull().default("classifier"),
  description: text({ mode: "json" }).$type<Description>(),
  max_tokens: integer().notNull(),
  labels: text({ mode: "json" }).$type<string[]>().notNull(),
  pulled_at: text().notNull(),
});

export const tokenizers = sqliteTable("tokenizers", {
  name: text().primaryKey(),
  revision: text(),
  digest: text().notNull(),
});

export const scorers = sqliteTable(
  "scorers",
  {
    account_id: text().notNull(),
    name: text().notNull(),
    version: integer().notNull(),
    scorer: text({ mode: "json" }).$type<ScorerObject>().notNull(),
    created_at: text().notNull(),
  },
  (table) => [primaryKey({ columns: [table.account_id, table.name, table.version] })],
);

export const endpoints = sqliteTable(
  "endpoints",
  {
    account_id: text().notNull(),
    name: text().notNull(),
    url: text().notNull(),
    sealed_secret: text(),
    model: text(),
    max_concurrency: integer().notNull(),
    timeout_ms: integer().notNull(),
    retries: integer().notNull(),
    updated_at: text().notNull(),
  },
  (table) => [primaryKey({ columns: [table.account_id, table.name] })],
);
