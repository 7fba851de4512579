import { expect, test } from "vitest";
import { findQuery } from "../../gpu-workers/verifiers/sql/find-query.ts";

const QUERY = "SELECT a FROM t";
const fence = (language: string, code: string) => `\`\`\`${language}\n${code}\n\`\`\``;

test.each([
  QUERY,
  `Here:\n${fence("sql", QUERY)}\nIt selects a.`,
  `${fence("sql", "SELECT 1")}\nNo, rather:\n${fence("SQLite", QUERY)}`,
  `${fence("sql", QUERY)}\nIt gives:\n${fence("", "a\n1")}\n${fence("sql", "| a |")}`,
  fence("", QUERY),
  `\`\`\`sql\n${QUERY}`,
  `\`\`\`sql ${QUERY}\`\`\``,
  `${QUERY}\n\`\`\`\nThat is all.`,
  `${fence("sql", "SELECT 1")}<answer>${QUERY}</answer>`,
  `<answer>\n${fence("sql", QUERY)}\n</answer>`,
  `<sql>${QUERY}</sql><answer>There are three.</answer>`,
  `<solution>${QUERY}</solution>`,
  `Select the column.\nWith that in mind:\n${QUERY}\n\nThis lists them.`,
  `**SQL:** ${QUERY}`,
  `Use \`${QUERY}\` for it.`,
  `The query is ${QUERY}.`,
  `-- first: select it\n${QUERY}`,
  `${QUERY}\nThis returns the old pets.`,
  `${QUERY}\nThis is all.`,
  `${QUERY}\nIt's short.`,
  `${QUERY}\nExplanation: it lists them.`,
  `${QUERY}\n**Note** that it lists them.`,
  JSON.stringify({ sql: QUERY }),
  `Here:\n${fence("json", JSON.stringify({ reasoning: "SELECT 1 is wrong", query: QUERY }, null, 2))}`,
])("finds it in %j", (text) => {
  expect(findQuery(text)).toBe(QUERY);
});

test.each([
  "select a\n\nfrom t\n\nwhere b = 'x;\n\ny.'",
  "Select a From t",
  "Select a FROM t WHERE a IN (SELECT b FROM u)",
  "SELECT `a` FROM `select`",
  "SELECT a,\n\n  b FROM t",
  "SELECT a FROM t WHERE a IS NOT\n\nNULL",
  "WITH RECURSIVE n(i) AS (\nSELECT 1\n)\n\nSELECT i FROM n;",
  'WITH "my rows" AS (\nSELECT 1\n)\nSELECT * FROM "my rows"',
  "WITH -- the rows\n  n AS (\nSELECT 1\n)\nSELECT * FROM n",
  "DELETE FROM t WHERE a IN (\nSELECT a FROM u)",
  "SELECT 1;\nSELECT 2",
  "Select a\nFrom t\nWhere\nAge is null\nOrder by a\nDesc limit 1",
  "SELECT a\nTotal FROM t\nPets WHERE a\nBetween b and c",
  "SELECT a *\nPrice total FROM t",
  'SELECT \'\n{"sql": "SELECT 1"}\'',
])("keeps all of %j", (text) => {
  expect(findQuery(text)).toBe(text);
});

test("prose after the semicolon is left out", () => {
  expect(findQuery(`${QUERY}; that's it`)).toBe(`${QUERY};`);
});

test.each(["", "I cannot tell.", fence("python", "print(1)")])("finds none in %j", (text) => {
  expect(findQuery(text)).toBeUndefined();
});
