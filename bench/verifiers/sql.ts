import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { Result } from "../../cli/client/index.ts";
import { type Context, type Report, share } from "./context.ts";

interface SpiderRow {
  id: number;
  db_id: string;
  query: string;
  predictions: Record<string, string>;
}

/** Each group carries its whole database. */
const GROUPS_PER_REQUEST = 100;

export async function measure(context: Context): Promise<Report> {
  const rows = context.rows<SpiderRow>("sql-spider").map(({ id, db_id, query, predictions }) => ({
    id,
    query,
    schema: readFileSync(join(context.data, "sql-spider", "db", `${db_id}.sql`), "utf8"),
    predictions: Object.values(predictions),
  }));

  /** Of each row, the gold query's result and then the predictions'. */
  async function score(options: { any_column_order?: boolean; any_tie_order?: boolean }): Promise<Result[][]> {
    const groups = rows.map(({ query, schema, predictions }) => ({
      prompt: "",
      reference: { query, schema },
      completions: [query, ...predictions],
    }));
    const results: Result[][] = [];
    for (let start = 0; start < groups.length; start += GROUPS_PER_REQUEST)
      results.push(
        ...(await context.score({ type: "sql", ...options }, groups.slice(start, start + GROUPS_PER_REQUEST))),
      );
    return results;
  }

  const { version, verdicts } = await context.runPython<{ version: string; verdicts: boolean[][] }>(
    "sql_reference.py",
    rows,
  );
  const labels = verdicts.flat();
  const table = [
    ["Spider", "Gold queries that pass", "Predictions that pass", `Agreement with Python (SQLite ${version})`],
  ];
  const differences: string[] = [];
  for (const option of [undefined, "any_column_order", "any_tie_order"]) {
    const results = await score(option ? { [option]: true } : {});
    const predicted = results.flatMap((own) => own.slice(1));
    table.push([
      option ? `\`${option}\`` : "defaults",
      share(results.filter(([gold]) => gold?.passed).length, rows.length),
      share(predicted.filter(({ passed }) => passed).length, labels.length),
      share(predicted.filter(({ passed }, index) => passed === labels[index]).length, labels.length),
    ]);
    for (const [index, { id, query, predictions }] of rows.entries()) {
      for (const [at, { passed, error, details }] of (results[index] ?? []).entries()) {
        // An option is meant to accept more, so only what it refuses is a difference.
        if (passed === (at === 0 || verdicts[index]?.[at - 1]) || (option && passed)) continue;
        const verdict = error?.message ?? details?.reason ?? "Passes.";
        differences.push(
          `${id} (${option ?? "defaults"}): ${verdict} Gold: ${query} Answer: ${predictions[at - 1] ?? query}`,
        );
      }
    }
  }
  return { tables: [table], differences };
}
