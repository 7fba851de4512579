import { expect, test } from "vitest";
import { startPlatform } from "../support/platform.ts";

const platform = await startPlatform();
const schema = "CREATE TABLE t (a, b); INSERT INTO t VALUES (1, 'x'), (2, 'y');";
const reference = { query: "SELECT a FROM t", schema };

async function resultsOf(scorer: unknown, reference: unknown, completions: string[]) {
  return (await platform.score(scorer, [{ prompt: "", reference, completions }])).groups[0].results;
}

test("scores queries, with the reference as an object or as JSON", async () => {
  const completions = [
    "```sql\nSELECT a FROM t ORDER BY a DESC\n```",
    "<think>SELECT a FROM t</think>No idea.",
    "SELECT c FROM t",
  ];
  for (const given of [reference, JSON.stringify(reference)])
    expect(await resultsOf("sql", given, completions)).toMatchObject([
      {
        score: 1,
        passed: true,
        details: { answer: "SELECT a FROM t ORDER BY a DESC", ordered: false, reference_rows: 2 },
      },
      { score: 0, passed: false, details: { answer: null } },
      { score: 0, passed: false, details: { reason: "The query fails: no such column: c." } },
    ]);
});

test("a broken reference is null", async () => {
  const results = await resultsOf("sql", { query: "SELECT c FROM t", schema }, ["SELECT c FROM t"]);
  expect(results).toMatchObject([{ score: null, error: { code: "invalid_reference", fault: "reference" } }]);
});

test("runaway queries score 0, even inside one call of a function, and the next is served", async () => {
  const completions = [
    "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT count(*) FROM n",
    "SELECT instr(printf('%.*c', 9000000, 'a'), printf('%.*c', 4000000, 'a') || 'b')",
    reference.query,
  ];
  const results = await resultsOf({ type: "sql", timeout_ms: 500 }, reference, completions);
  expect(results).toMatchObject([{ score: 0 }, { score: 0, details: { overran: "time" } }, { score: 1 }]);
});

test("a vote needs only the schema", async () => {
  const completions = [
    "SELECT a, b FROM t",
    "SELECT a * 1.0, b FROM t ORDER BY a DESC",
    "SELECT b, a FROM t",
    "SELECT c",
    "SELECT 1 WHERE 0",
  ];
  const scores = async (options: object) =>
    (await resultsOf({ type: "sql", vote: true, ...options }, { schema }, completions)).map(({ score }) => score);
  expect(await scores({})).toEqual([0.4, 0.4, 0.2, 0, 0.2]);
  expect(await scores({ any_column_order: true, require_rows: true })).toEqual([0.6, 0.6, 0.6, 0, 0]);
});
