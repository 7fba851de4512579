import { index, integer, primaryKey, real, sqliteTable, text } from "drizzle-orm/sqlite-core";
import type { JobError } from "../../shared/schemas/jobs.ts";
import type { SearchStatus } from "../../shared/schemas/searches.ts";
import type { PromptHistory } from "../../shared/search/curve.ts";
import type { Needs, Outcome, SearchPins, SearchSettings, Standing, Step } from "../searches/stored.ts";
import { json } from "./json-column.ts";

export const searches = sqliteTable(
  "searches",
  {
    sequence: integer().primaryKey({ autoIncrement: true }),
    id: text().notNull().unique(),
    account_id: text().notNull(),
    /** The key that it spends under. */
    key_id: text().notNull(),
    /** It is `deleting` until it has been made whole too, so that a crash leaves no blob behind. */
    status: text().$type<SearchStatus | "deleting">().notNull(),
    error: json<JobError>(),
    budget_reached: text().$type<keyof SearchSettings["budget"]>(),
    needs: json<Needs>(),
    settings: json<SearchSettings>().notNull(),
    standing: json<Standing>().notNull(),
    steps: integer().notNull().default(0),
    bytes: integer().notNull().default(0),
    /** Equal for searches whose draws and verifications can be expected to cost the same. */
    workload: text().notNull(),
    due_at: integer(),
    created_at: text().notNull(),
    ended_at: text(),
    pins: json<SearchPins>().notNull(),
  },
  (table) => [
    index("searches_account").on(table.account_id),
    index("searches_due").on(table.account_id, table.due_at),
    index("searches_workload").on(table.account_id, table.workload),
  ],
);

/** All that a search has done. Each is committed with its charge. */
export const searchSteps = sqliteTable(
  "search_steps",
  {
    search_id: text().notNull(),
    number: integer().notNull(),
    /** How many events of the trace there are with this step's. */
    events: integer().notNull(),
    /** The search's, before this step. */
    drawn: integer().notNull(),
    verified: integer().notNull(),
    seconds: real().notNull(),
    body: json<Step>().notNull(),
  },
  (table) => [
    primaryKey({ columns: [table.search_id, table.number] }),
    index("search_steps_events").on(table.search_id, table.events),
  ],
);

/** Where each prompt that has had a step stands. */
export const searchPrompts = sqliteTable(
  "search_prompts",
  {
    search_id: text().notNull(),
    number: integer().notNull(),
    /** The last that changed it. */
    step: integer().notNull(),
    outcome: json<Outcome>().notNull(),
    /** The account, the ranker and the verifier, hashed. Null when there is nothing to fit a curve to. */
    pair: text(),
    history: json<PromptHistory>(),
    changed_at: integer().notNull(),
  },
  (table) => [
    primaryKey({ columns: [table.search_id, table.number] }),
    index("search_prompts_pair").on(table.pair, table.changed_at),
  ],
);
