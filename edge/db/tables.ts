import { integer, sqliteTable, text } from "drizzle-orm/sqlite-core";
import type { Description } from "../../shared/schemas/description.ts";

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
