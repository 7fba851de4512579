import { formatCount } from "../../shared/limits.ts";
import { COUNTED } from "../../shared/schemas/counts.ts";
import type { LedgerVerification } from "../../shared/schemas/ledger.ts";

/** D1 runs one query at a time, so charges get their turn between pages. */
const PAGE_ENTRIES = 50_000;
const SUMMED = ["completions", ...COUNTED];
const sums = (columns: string[]): string => columns.map((column) => `sum(${column}) AS ${column}`).join(", ");

const LAST = "SELECT sequence, balance_micros FROM ledger WHERE account_id = ? ORDER BY sequence DESC LIMIT 1";
const KEYS = "SELECT id, spent_micros FROM api_keys WHERE account_id = ?";
const USAGE = `SELECT ${sums(["requests", "cost_micros", ...SUMMED])} FROM usage_days WHERE account_id = ?`;
const PAGE = `
  SELECT kind, key_id, count(*) AS entries, ${sums(["amount_micros", ...SUMMED])},
    min(CASE WHEN balance_micros != recomputed OR balance_micros < 0 THEN sequence END) AS first_wrong
  FROM (
    SELECT *, ?4 + sum(amount_micros) OVER (ORDER BY sequence) AS recomputed
    FROM ledger WHERE account_id = ?1 AND sequence > ?2 AND sequence <= ?3
  ) GROUP BY kind, key_id`;

type Sums = Record<string, number | null>;
type PageRow = Sums & { kind: string; key_id: string; entries: number; amount_micros: number };

/** Recomputes every balance of an account from the amounts alone, and its usage and its keys' spending too. */
export async function verifyLedger(db: D1Database, account: string): Promise<LedgerVerification> {
  // One transaction, so that charges made meanwhile are in all of these or in none.
  const [[last] = [], keys = [], [usage] = []] = (
    await db.batch<Sums>([LAST, KEYS, USAGE].map((query) => db.prepare(query).bind(account)))
  ).map(({ results }) => results);
  const lastSequence = last?.sequence ?? 0;

  const totals = new Map<string, number>();
  const total = (name: string): number => totals.get(name) ?? 0;
  const add = (name: string, amount: number): unknown => totals.set(name, total(name) + amount);
  let firstWrong = Infinity;
  for (let after = 0; after < lastSequence; after += PAGE_ENTRIES) {
    const end = Math.min(after + PAGE_ENTRIES, lastSequence);
    const page = db.prepare(PAGE).bind(account, after, end, total("credits") - total("cost_micros"));
    for (const row of (await page.all<PageRow>()).results) {
      firstWrong = Math.min(firstWrong, row.first_wrong ?? Infinity);
      add("entries", row.entries);
      if (row.kind !== "charge") {
        add("credits", row.amount_micros);
        continue;
      }
      add("requests", row.entries);
      for (const name of ["cost_micros", `key ${row.key_id}`]) add(name, -row.amount_micros);
      for (const name of SUMMED) add(name, row[name] ?? 0);
    }
  }

  const problems = firstWrong === Infinity ? [] : [`The balance of entry ${firstWrong} is not the sum of the amounts.`];
  function compare(what: string, recorded: number | null | undefined, name: string): void {
    if ((recorded ?? 0) === total(name)) return;
    problems.push(`${what} is ${formatCount(recorded ?? 0)}, and the entries give ${formatCount(total(name))}.`);
  }
  compare("The last sequence number", lastSequence, "entries");
  for (const name of ["requests", "cost_micros", ...SUMMED]) compare(`The usage's ${name}`, usage?.[name], name);
  for (const { id, spent_micros } of keys) compare(`The spending of ${id}`, spent_micros, `key ${id}`);
  return {
    entries: total("entries"),
    credits_micros: total("credits"),
    charges_micros: total("cost_micros"),
    credit_micros: last?.balance_micros ?? 0,
    problems,
  };
}
