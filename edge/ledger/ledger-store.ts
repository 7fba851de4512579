import { and, desc, eq, getTableColumns, inArray, isNotNull, lt, type Query, sql } from "drizzle-orm";
import { type DrizzleD1Database, drizzle } from "drizzle-orm/d1";
import type { LedgerEntry } from "../../shared/schemas/ledger.ts";
import { keptAnswers, ledger } from "../db/money-tables.ts";
import { apiKeys } from "../db/tables.ts";

export type KeptRow = Omit<typeof keptAnswers.$inferSelect, "account_id">;

/** What goes into the database in one transaction. */
export interface Commit {
  entries: LedgerEntry[];
  answers: KeptRow[];
  statements: Query[];
}

/** One view of the database, and what it says of a commit whose outcome is not known. */
export interface Standing {
  sequence: number;
  creditMicros: number;
  spentByKey: Map<string, number>;
  hasLanded: boolean;
  takenReferences: string[];
  takenAnswerIds: string[];
}

const { account_id, ...SHOWN } = getTableColumns(ledger);
const ENTRY_COLUMNS = Object.keys(SHOWN) as (keyof LedgerEntry)[];
const ANSWER_COLUMNS = ["id", "request_hash", "body", "blob", "expires_at"] as const;

/** D1 binds only 100 values to a statement, so all the rows go in as one JSON array. */
function insertAll(table: string, columns: readonly string[]): string {
  const values = columns.map((_, index) => `value ->> ${index}`);
  return `INSERT INTO ${table} (account_id, ${columns}) SELECT ?, ${values} FROM json_each(?) ORDER BY key`;
}
const INSERT_ENTRIES = insertAll("ledger", ENTRY_COLUMNS);
const INSERT_ANSWERS = insertAll("kept_answers", ANSWER_COLUMNS);

export const eachOf = (values: string[]) => sql`(SELECT value FROM json_each(${JSON.stringify(values)}))`;

/** One account's part of the ledger, in D1. */
export class LedgerStore {
  readonly #d1: D1Database;
  readonly #db: DrizzleD1Database;
  readonly #account: string;

  constructor(d1: D1Database, account: string) {
    this.#d1 = d1;
    this.#db = drizzle(d1);
    this.#account = account;
  }

  async append({ entries, answers, statements }: Commit): Promise<void> {
    const insert = (text: string, rows: unknown[][]): Query[] =>
      rows.length > 0 ? [{ sql: text, params: [this.#account, JSON.stringify(rows)] }] : [];
    const all = [
      ...statements,
      ...insert(
        INSERT_ENTRIES,
        entries.map((entry) => ENTRY_COLUMNS.map((column) => entry[column])),
      ),
      ...insert(
        INSERT_ANSWERS,
        answers.map((answer) => ANSWER_COLUMNS.map((column) => answer[column])),
      ),
    ];
    if (all.length > 0) await this.#d1.batch(all.map(({ sql, params }) => this.#d1.prepare(sql).bind(...params)));
  }

  async standing(tried: Commit | undefined): Promise<Standing> {
    const { entries = [], answers = [] } = tried ?? {};
    const db = this.#db;
    const own = eq(account_id, this.#account);
    const references = entries.flatMap(({ reference }) => reference ?? []);
    const [[last], [rival], capped, referenced, answered] = await db.batch([
      this.#newest(1),
      db
        .select({ request_id: ledger.request_id })
        .from(ledger)
        .where(and(own, eq(ledger.sequence, entries[0]?.sequence ?? 0))),
      db
        .select({ id: apiKeys.id, spent: apiKeys.spent_micros })
        .from(apiKeys)
        .where(and(eq(apiKeys.account_id, this.#account), isNotNull(apiKeys.cap_micros))),
      db
        .select({ reference: ledger.reference })
        .from(ledger)
        .where(and(own, isNotNull(ledger.reference), inArray(ledger.reference, eachOf(references)))),
      db
        .select({ id: keptAnswers.id })
        .from(keptAnswers)
        .where(inArray(keptAnswers.id, eachOf(answers.map(({ id }) => id)))),
    ]);
    return {
      sequence: last?.sequence ?? 0,
      creditMicros: last?.balance_micros ?? 0,
      spentByKey: new Map(capped.map(({ id, spent }) => [id, spent])),
      hasLanded: rival !== undefined && rival.request_id === entries[0]?.request_id,
      takenReferences: referenced.flatMap(({ reference }) => reference ?? []),
      takenAnswerIds: answered.map(({ id }) => id),
    };
  }

  async page(limit: number, before: number | undefined): Promise<LedgerEntry[]> {
    return this.#newest(limit, before);
  }

  byReference(reference: string): Promise<LedgerEntry | undefined> {
    const wanted = and(eq(account_id, this.#account), eq(ledger.reference, reference));
    return this.#db.select(SHOWN).from(ledger).where(wanted).get();
  }

  #newest(limit: number, before?: number) {
    const wanted = and(eq(account_id, this.#account), before === undefined ? undefined : lt(ledger.sequence, before));
    return this.#db.select(SHOWN).from(ledger).where(wanted).orderBy(desc(ledger.sequence)).limit(limit);
  }
}
