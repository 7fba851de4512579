import fc from "fast-check";
import { describe, expect, test, vi } from "vitest";
import { prepare } from "../../gpu-workers/verifiers/sql/sql.ts";
import type { Verdict } from "../../gpu-workers/verifiers/verifier.ts";
import { type OptionsOf, withDefaults } from "../../shared/schemas/verifiers/table.ts";

const SCHEMA = `
  CREATE TABLE pet (name TEXT, kind TEXT, age INT, kg REAL);
  INSERT INTO pet VALUES ('Rex', 'dog', 7, 30.5), ('Tom', 'cat', 3, 4.1), ('Ada', 'cat', 7, NULL), ('Bo', 'dog', 1, 8);`;
const ENDLESS = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n)";
const LAYERS = Array.from({ length: 200 }, (_, n) => `a${n + 1} AS (SELECT x${"+0".repeat(200)} x FROM a${n})`);
const DEEP_ONCE_FLATTENED = `WITH a0 AS (SELECT age x FROM pet), ${LAYERS} SELECT * FROM a200`;

async function checkerOf(reference: unknown, given = {}) {
  const options = withDefaults({ type: "sql", ...given }) as OptionsOf<"sql">;
  const checker = await prepare(options, { prompt: "", reference }, { renewDeadline() {}, python: "", account: "x" });
  return async (text: string) => (await checker.check({ text, turns: [], isCutOff: false })) as Verdict;
}

async function verdict(query: string, answer: string, options = {}, schema = SCHEMA) {
  return (await checkerOf({ query, schema }, options))(answer);
}

describe("results", () => {
  test.each([
    ["SELECT name FROM pet", "SELECT name AS n FROM pet ORDER BY kg;", 1],
    ["SELECT kind FROM pet", "SELECT DISTINCT kind FROM pet", 0],
    ["VALUES (1), (1), (2)", "VALUES (1), (2), (2)", 0],
    ["SELECT name, age FROM pet", "SELECT age, name FROM pet", 0],
    ["SELECT name FROM pet", "SELECT name, age FROM pet", 0],
    ["SELECT name FROM pet ORDER BY name", "VALUES ('Ada'), ('Bo'), ('Rex'), ('Tom')", 1],
    ["SELECT name FROM pet order/**/by name", "SELECT name FROM pet", 0],
    ["SELECT 1 UNION SELECT 2 ORDER BY 1 DESC", "VALUES (1), (2)", 0],
    ["SELECT * FROM (SELECT name FROM pet ORDER BY name)", "SELECT name FROM pet", 1],
    ["WITH p AS (SELECT name FROM pet ORDER BY 1) SELECT * FROM p", "SELECT name FROM pet", 1],
    ["SELECT row_number() OVER (ORDER BY age) FROM pet", "VALUES (4), (3), (2), (1)", 1],
    ["SELECT name AS [order by] FROM pet WHERE name <> ') order by' -- order by", "SELECT name FROM pet ORDER BY 1", 1],
    ["SELECT name FROM pet WHERE name <> '(' ORDER BY 1", "SELECT name FROM pet", 0],
    ["SELECT 1", "SELECT 1.0", 1],
    ["SELECT 0", "SELECT -0.0", 1],
    ["SELECT 1", "SELECT '1'", 0],
    ["SELECT 0.3", "SELECT 0.1 + 0.2", 1],
    ["SELECT 1.0 / 3", "SELECT 0.333333", 0],
    ["SELECT 1e-20", "SELECT 2e-20", 0],
    ["SELECT 1e999", "SELECT -1e999", 0],
    ["SELECT 1234567890123.45", "SELECT 1234567890123.46", 0],
    ["SELECT 9007199254740993", "SELECT 9007199254740992", 0],
    ["SELECT 9007199254740993", "SELECT 9007199254740993.0", 0],
    ["SELECT 1000000000000000000", "SELECT 1e18", 1],
    ["SELECT NULL", "SELECT kg FROM pet WHERE name = 'Ada'", 1],
    ["SELECT NULL", "SELECT ''", 0],
    ["SELECT NULL", "SELECT 0", 0],
    ["SELECT x'61'", "SELECT 'a'", 0],
    ["SELECT x'0000'", "SELECT zeroblob(2)", 1],
    ["SELECT 'a'", "SELECT 'a' || char(0) || 'b'", 0],
    ["SELECT CAST(x'ff' AS TEXT)", "SELECT CAST(x'fe' AS TEXT)", 0],
    ["SELECT 'a,b', 'c'", "SELECT 'a', 'b,c'", 0],
    ["SELECT name FROM pet WHERE age > 9", "SELECT name FROM pet WHERE age >= 10", 1],
    ["SELECT name FROM pet WHERE age > 9", "SELECT name, age FROM pet WHERE age > 9", 0],
    ["SELECT name FROM pet WHERE age > 9", "```sql\n-- nothing\n```", 0],
    ['SELECT "name" FROM pet WHERE kind = "cat"', "VALUES ('Tom'), ('Ada')", 1],
    ["VALUES (1), (2)", "SELECT value FROM json_each('[1, 2]')", 1],
    ["SELECT '猫;'", "SELECT '猫' || ';'", 1],
  ])("%s against %s scores %d", async (query, answer, score) => {
    expect(await verdict(query, answer)).toMatchObject({ score, passed: score === 1 });
  });

  test("float_digits sets the rounding", async () => {
    expect((await verdict("SELECT 0.3", "SELECT 0.1 + 0.2", { float_digits: 17 })).score).toBe(0);
    expect((await verdict("SELECT 1.0 / 3", "SELECT 0.333333", { float_digits: 6 })).score).toBe(1);
  });

  test.each([
    ["SELECT name FROM pet ORDER BY age", "'Bo', 'Tom', 'Ada', 'Rex'", 1],
    ["SELECT name FROM pet ORDER BY age", "'Bo', 'Tom', 'Rex', 'Ada'", 1],
    ["SELECT name FROM pet ORDER BY age", "'Tom', 'Bo', 'Rex', 'Ada'", 0],
    ["SELECT name FROM pet ORDER BY age", "'Bo', 'Tom', 'Rex', 'Rex'", 0],
    ["SELECT name FROM pet ORDER BY age DESC LIMIT 1; -- oldest", "'Ada'", 1],
    ["SELECT name FROM pet ORDER BY age DESC LIMIT 1", "'Tom'", 0],
    ["SELECT name FROM pet ORDER BY age DESC LIMIT 2 OFFSET (1)", "'Rex', 'Tom'", 1],
    ["SELECT name FROM pet ORDER BY age DESC LIMIT 1, 2", "'Rex', 'Tom'", 1],
    ["SELECT name FROM pet ORDER BY age DESC LIMIT 1, 2", "'Rex', 'Ada'", 0],
    ["SELECT name FROM pet UNION SELECT 'Al' ORDER BY name LIMIT 2", "'Ada', 'Al'", 1],
  ])("with any_tie_order, %s against %s scores %d", async (query, names, score) => {
    const answer = `VALUES (${names.replaceAll(", ", "), (")})`;
    expect((await verdict(query, answer, { any_tie_order: true })).score).toBe(score);
  });

  test.each([
    ["SELECT name, kind, age FROM pet", 1],
    ["SELECT age, name, 0 FROM pet", 2 / 3],
    ["SELECT name, name, name FROM pet", 1 / 3],
    ["SELECT * FROM pet", 0.9],
    ["SELECT 1", 0.05],
    ["SELECT nothing FROM", 0],
    [`${ENDLESS} SELECT i FROM n`, 0],
  ])("partial credit for %s is %d", async (answer, score) => {
    const found = await verdict("SELECT name, kind, age FROM pet", answer, { partial_credit: true });
    expect(found).toMatchObject({ score, passed: score === 1 });
  });

  const bit = fc.integer({ min: 0, max: 1 });
  const table = fc.array(fc.tuple(bit, bit, bit), { minLength: 3, maxLength: 3 });
  const values = (rows: number[][]) => `VALUES ${rows.map((row) => `(${row})`)}`;
  const bag = (rows: number[][]) => `${rows.map((row) => row.join("")).sort()}`;

  test("any_column_order agrees with trying every order", async () => {
    const orders = ["012", "021", "102", "120", "201", "210"];
    const property = fc.asyncProperty(table, table, async (gold, own) => {
      const isSame = orders.some((order) => bag(own.map((row) => [...order].map((at) => row[+at]))) === bag(gold));
      expect((await verdict(values(gold), values(own), { any_column_order: true })).passed).toBe(isSame);
      expect((await verdict(values(gold), values(own))).passed).toBe(bag(own) === bag(gold));
    });
    await fc.assert(property, { seed: 1, numRuns: 400 });
  });

  test("any_tie_order accepts exactly the orders that keep the keys sorted", async () => {
    const shuffled = fc.shuffledSubarray([0, 1, 2, 3], { minLength: 4 });
    const keys = fc.array(bit, { minLength: 4, maxLength: 4 });
    const property = fc.asyncProperty(keys, shuffled, fc.nat(2), async (key, ids, offset) => {
      const query = `SELECT column1 FROM (${values(key.map((each, id) => [id, each]))}) ORDER BY column2 LIMIT 2 OFFSET ${offset}`;
      const own = ids.slice(0, 2);
      const isSorted = `${own.map((id) => key[id])}` === `${key.toSorted().slice(offset, offset + 2)}`;
      expect((await verdict(query, values(own.map((id) => [id])), { any_tie_order: true })).passed).toBe(isSorted);
    });
    await fc.assert(property, { seed: 2, numRuns: 300 });
  });
});

describe("limits and isolation", () => {
  test.each(
    [
      ["DELETE FROM pet", "must start with"],
      ["INSERT INTO pet SELECT * FROM pet", "must start with"],
      ["PRAGMA case_sensitive_like = 1", "must start with"],
      ["ATTACH ':memory:' AS other", "must start with"],
      ["WITH a AS (SELECT 1) DELETE FROM pet RETURNING 4", "not authorized"],
      ["SELECT 4; DROP TABLE pet", "one statement"],
      ["SELECT 4; SELECT 5", "one statement"],
      ["SELECT 4\0 and more", "NUL"],
      ["SELECT coalesce(?, 4)", "parameter"],
      ["SELECT 4 + 0 * random()", "not authorized"],
      ["SELECT 4 FROM sqlite_stmt", "prohibited|not authorized"],
      ["SELECT 4 FROM pragma_page_count", "not authorized"],
      [`${ENDLESS} SELECT max(i) FROM n`, "too many steps"],
      [`SELECT count(*) FROM ${Array(20).fill("pet")}`, "too many steps"],
      [`${ENDLESS} SELECT i FROM n`, "more rows"],
      [`${ENDLESS} SELECT zeroblob(9000000) || i FROM n ORDER BY 1`, "256 MiB"],
      ["SELECT zeroblob(1e9)", "too big"],
      [`SELECT ${"(".repeat(40_000)}4${")".repeat(40_000)}`, "fails"],
      [`SELECT 4${" + 0".repeat(5000)}`, "too large"],
      [DEEP_ONCE_FLATTENED, "nested too deeply"],
      [`SELECT 'a' LIKE '${"%a".repeat(20_000)}'`, "too complex"],
      [`SELECT 4${" ".repeat(100_000)}+ 0`, "longer than 100,000"],
    ].map(([answer, reason]) => ({ answer, reason })),
  )("an answer that fails with '$reason' leaves no trace (%#)", async ({ answer, reason }) => {
    const check = await checkerOf({ query: "SELECT 4", schema: SCHEMA }, { timeout_ms: 100 });
    expect(await check(answer)).toMatchObject({ score: 0, details: { reason: expect.stringMatching(reason) } });
    expect((await check("SELECT count(*) FROM pet WHERE kind LIKE '%A%' OR kind LIKE '%O%'")).score).toBe(1);
  });

  test("no text makes a check throw", async () => {
    const check = await checkerOf({ query: "SELECT 'unreached'", schema: SCHEMA });
    const words = "SELECT WITH FROM pet * ( ) ' \" ` ``` ; -- /* \n\n , 1 <sql> </sql> \0 猫 [".split(" ");
    const text = fc.array(fc.constantFrom(...words)).map((parts) => parts.join(" "));
    await fc.assert(
      fc.asyncProperty(text, async (each) => (await check(each)).score === 0),
      { seed: 3, numRuns: 1000 },
    );
    for (const piece of [...words, " ", "WITH a\n", ":*", "Select\n"])
      expect((await check(`SELECT ${piece.repeat(200_000)}`)).score).toBe(0);
  });

  test("the clock and chance are fixed", async () => {
    expect((await verdict("SELECT '2025-01-01 00:00:00'", "SELECT datetime('now', 'localtime')")).score).toBe(1);
    expect((await verdict("SELECT '1999-12-31'", "SELECT current_date", { now: "1999-12-31T23:00:00Z" })).score).toBe(
      1,
    );
    const ballots = [];
    for (const schema of ["CREATE TABLE t AS SELECT random()", "CREATE TABLE t AS SELECT random() -- again"])
      ballots.push(await (await checkerOf({ schema }, { vote: true }))("SELECT * FROM t"));
    expect(ballots[0]).toMatchObject({ key: expect.stringMatching(/\d{9}/) });
    expect(ballots[1]).toEqual(ballots[0]);
  });

  test("a group keeps its database while many others come and go", async () => {
    const referenceOf = (n: number) => ({ query: `SELECT ${n}`, schema: `CREATE TABLE t AS SELECT ${n}` });
    const first = await checkerOf(referenceOf(0));
    for (let n = 1; n < 80; n++) expect((await (await checkerOf(referenceOf(n)))("SELECT * FROM t")).score).toBe(1);
    expect((await first("SELECT * FROM t")).score).toBe(1);
  });

  test("failed SQL is not printed", async () => {
    const spies = (["log", "warn", "error", "debug"] as const).map((name) => vi.spyOn(console, name));
    await verdict("SELECT 1", "SELECT abs(-9223372036854775808)");
    for (const spy of spies) expect(spy).not.toHaveBeenCalled();
    vi.restoreAllMocks();
  });
});

describe("references", () => {
  test.each([
    'PRAGMA foreign_keys=OFF; PRAGMA hard_heap_limit=1; BEGIN; CREATE TABLE t(a); INSERT INTO t VALUES ("x"); COMMIT;',
    "BEGIN; CREATE TABLE t(a); INSERT INTO t VALUES ('x')",
    "CREATE VIEW t AS SELECT 'x' AS a",
    "CREATE VIRTUAL TABLE t USING fts5(a); INSERT INTO t VALUES ('x')",
  ])("loads %s", async (schema) => {
    expect((await verdict("SELECT a FROM t", "SELECT 'x'", {}, schema)).score).toBe(1);
  });

  test.each([
    [undefined, "There is none"],
    ["SELECT 1", "must be {query, schema}"],
    [{ schema: SCHEMA }, "query"],
    [{ query: "SELECT 1", schema: "CREATE TABEL t(a)" }, "schema fails on SQLite"],
    [{ query: "SELECT 1", schema: "ATTACH ':memory:' AS other" }, "not authorized"],
    [{ query: "SELECT 1", schema: `CREATE TABLE t AS ${ENDLESS} SELECT zeroblob(1e6) FROM n` }, "256 MiB"],
    [{ query: "SELECT * FROM owner", schema: SCHEMA }, "no such table"],
    [{ query: "SELECT name FROM pet ORDER BY random()", schema: SCHEMA }, "random"],
    [{ query: `${ENDLESS} SELECT i FROM n`, schema: "" }, "more than 100,000 rows"],
    [{ query: "", schema: SCHEMA }, "must start with"],
    [{ query: "SELECT 1 WHERE 0", schema: SCHEMA }, "gives no rows"],
  ])("%j is broken", async (reference, message) => {
    const error = { code: "invalid_reference", message: expect.stringContaining(message) };
    await expect(checkerOf(reference, { require_rows: true })).rejects.toMatchObject(error);
  });
});
