import { sql } from "drizzle-orm";
import { check, index, integer, primaryKey, sqliteTable, text } from "drizzle-orm/sqlite-core";
import type { Description } from "../../shared/schemas/description.ts";
import type { Scope } from "../../shared/schemas/keys.ts";
import type { ScorerObject } from "../../shared/schemas/scorer.ts";
import { json } from "./json-column.ts";

export const accounts = sqliteTable("accounts", {
  id: text().primaryKey(),
  name: text().notNull(),
  suspended: integer({ mode: "boolean" }).notNull(),
  requests_per_minute: integer().notNull(),
  max_concurrency: integer().notNull(),
  queue_timeout_ms: integer().notNull(),
  created_at: text().notNull(),
});

export const apiKeys = sqliteTable(
  "api_keys",
  {
    id: text().primaryKey(),
    /** Keys are long and random, so a plain hash is enough. */
    key_sha256: text().notNull().unique(),
    account_id: text()
      .notNull()
      .references(() => accounts.id),
    name: text().notNull(),
    ending: text().notNull(),
    scope: text().$type<Scope>().notNull(),
    cap_micros: integer(),
    spent_micros: integer().notNull(),
    created_at: text().notNull(),
    expires_at: text(),
    revoked_at: text(),
  },
  (table) => [
    index("api_keys_account").on(table.account_id),
    check("within_cap", sql`cap_micros IS NULL OR spent_micros <= cap_micros`),
  ],
);

export const models = sqliteTable("models", {
  name: text().primaryKey(),
  revision: text(),
  digest: text().notNull(),
  architecture: text().notNull(),
  format: text().notNull().default("classifier"),
  description: json<Description>(),
  max_tokens: integer().notNull(),
  labels: json<string[]>().notNull(),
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
    scorer: json<ScorerObject>().notNull(),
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
