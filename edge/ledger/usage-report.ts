import { stringify } from "csv-stringify/browser/esm/sync";
import { and, between, eq, type SQL, sql } from "drizzle-orm";
import { drizzle } from "drizzle-orm/d1";
import { RequestError } from "../../shared/errors.ts";
import { formatCount, LIMITS } from "../../shared/limits.ts";
import { TOTALLED, type UsageQuery, type UsageReport, type UsageTotals } from "../../shared/schemas/usage.ts";
import { usageDays } from "../db/money-tables.ts";
import { apiKeys } from "../db/tables.ts";
import { DAY_MS } from "../durations.ts";

const DEFAULT_DAYS = 30;
const COLUMNS_BY = {
  day: { day: usageDays.day },
  // The operator's own key has no row.
  key: { key_id: usageDays.key_id, key_name: sql<string>`coalesce(${apiKeys.name}, '')` },
  scorer: { scorer: usageDays.scorer },
};

const dayOf = (ms: number): string => new Date(ms).toISOString().slice(0, 10);

function columnsBy(by = "day,key,scorer"): Record<string, SQL> {
  return Object.assign({}, ...by.split(",").map((name) => COLUMNS_BY[name as keyof typeof COLUMNS_BY]));
}

export async function usageReport(db: D1Database, account: string, query: UsageQuery): Promise<UsageReport> {
  const to = query.to ?? dayOf(Date.now());
  const from = query.from ?? dayOf(Date.parse(to) - (DEFAULT_DAYS - 1) * DAY_MS);
  if (from > to) throw new RequestError("invalid_request", `from: it is after the last day, ${to}.`, "from");
  const columns = columnsBy(query.by);
  const sums = Object.fromEntries(TOTALLED.map((name) => [name, sql<number>`sum(${usageDays[name]})`]));
  const rows = (await drizzle(db)
    .select({ ...columns, ...sums })
    .from(usageDays)
    .leftJoin(apiKeys, eq(apiKeys.id, usageDays.key_id))
    .where(and(eq(usageDays.account_id, account), between(usageDays.day, from, to)))
    .groupBy(...Object.values(columns))
    .orderBy(...Object.values(columns))
    .limit(LIMITS.usageRows + 1)) as UsageReport["rows"];
  if (rows.length > LIMITS.usageRows) {
    const message = `The report has over ${formatCount(LIMITS.usageRows)} rows. Ask for fewer days, or less in "by".`;
    throw new RequestError("limit_exceeded", message, "from");
  }
  const total = Object.fromEntries(TOTALLED.map((name) => [name, rows.reduce((sum, row) => sum + row[name], 0)]));
  return { from, to, rows, total: total as UsageTotals };
}

/** Names are users' text, so none may open as a formula. The byte-order mark makes Excel read UTF-8. */
export function usageCsv({ rows }: UsageReport, by: UsageQuery["by"]): string {
  const columns = [...Object.keys(columnsBy(by)), ...TOTALLED];
  const options = { columns, header: true, escape_formulas: true, quoted_string: true } as const;
  return `\uFEFF${stringify(rows, { ...options, record_delimiter: "windows" })}`;
}
