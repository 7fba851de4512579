import fc from "fast-check";
import { expect, test } from "vitest";
import { rowsByPrompt } from "../../shared/rows/grouping.ts";
import { readJsonRows } from "../../shared/rows/json-rows.ts";
import { readRows } from "../../shared/rows/row.ts";
import { collected } from "../support/collected.ts";

async function* chunked(text: string, size: number) {
  const bytes = Buffer.from(text);
  for (let start = 0; start < bytes.length; start += size) yield bytes.subarray(start, start + size);
}
const rowsOf = (text: string, size = 2 ** 16) => readRows(readJsonRows(chunked(text, size), () => {}));
const asLines = (rows: unknown[], separator = "\n") => rows.map((row) => JSON.stringify(row)).join(separator);

const text = fc.oneof(fc.string({ unit: "grapheme" }), fc.constantFrom("\n", "\r\n", "\u2028", "\ufeff", "{", "[,"));
const group = fc.record({ prompt: text, completions: fc.array(text, { minLength: 1 }) }, { noNullPrototype: true });

test.for<[string, (rows: unknown[]) => string]>([
  ["JSON Lines", (rows) => `${asLines(rows)}\n`],
  ["JSON Lines with a byte-order mark and CRLF", (rows) => `\ufeff${asLines(rows, "\r\n")}`],
  ["JSON Lines with blank lines", (rows) => `\n ${asLines(rows, " \n\t\n")}\n\n`],
  ["a list on one line", (rows) => JSON.stringify(rows)],
  ["an indented list with CRLF", (rows) => JSON.stringify(rows, null, 2).replaceAll("\n", "\r\n")],
  ["a request on one line", (groups) => JSON.stringify({ scorer: "a/b", groups })],
  ["an indented request", (groups) => JSON.stringify({ groups }, null, 1)],
])("%s gives the same rows, however its bytes arrive", async ([, save]) => {
  const property = fc.asyncProperty(
    fc.array(group, { minLength: 1 }),
    fc.integer({ min: 1, max: 40 }),
    async (groups, size) => {
      const rows = await collected(rowsOf(save(groups), size));
      expect(rows.map((row) => [row.index, row.group])).toEqual([...groups.entries()]);
    },
  );
  await fc.assert(property, { seed: 4, numRuns: 30 });
});

test("one indented row is a file too", async () => {
  const row = { prompt: "Hi", completions: ["Hello"] };
  expect(await collected(rowsOf(JSON.stringify(row, null, 2)))).toMatchObject([{ group: row }]);
});

test("Python's JSON is read in a file", async () => {
  const line = '{"prompt": "a\\u0000", "completion": "b", "reference": 12345678901234567890, "loss": NaN}';
  const [{ group }] = await collected(rowsOf(line));
  expect(group).toEqual({ prompt: "a\0", completions: ["b"], reference: "12345678901234567890" });
});

test.for([
  ['{"prompt": "cut sh', "not valid JSON"],
  ['{"prompt": "cut short",', "not valid JSON"],
  ["{}\r{}", "CR alone"],
  ["[INFO] start", "not valid JSON"],
  ["5", "A row is an object"],
  ['{"prompt": "a", "completion": "b", "completions": ["c"]}', "not both"],
  ['{"prompt": "a", "completion": NaN}', 'This one has "prompt".'],
  [JSON.stringify({ prompt: "é".repeat(2 ** 22), completion: "" }), "8 MiB"],
])("a bad first line (%#) fails alone", async ([line, problem]) => {
  expect(await collected(rowsOf(`${line}\n{"prompt": "a", "completion": "b"}`))).toMatchObject([
    { place: "Line 1", problem: expect.stringContaining(problem) },
    { place: "Line 2", group: { completions: ["b"] } },
  ]);
});

test("adjacent rows of one completion are a group when they share a prompt", async () => {
  const single = (prompt: string, completion: unknown) => ({ prompt, completion });
  const rows = [
    single("a", "1"),
    single("a", 2),
    single("a", "3"),
    single("b", "4"),
    { prompt: "b", completions: ["5"] },
  ];
  const grouped = await collected(rowsByPrompt(rowsOf(asLines([...rows, single("", "6"), single("", "7")]))));
  expect(grouped.map(({ group }) => group.completions.join())).toEqual(["1,3", "4", "5", "6", "7"]);
  expect(grouped.flatMap(({ rows }) => rows.map(({ index }) => index))).toEqual([0, 1, 2, 3, 4, 5, 6]);
});

test("odd id and metadata columns cost nothing, and a file cut inside a character costs its last row", async () => {
  const bytes = Buffer.from('{"prompt": "a", "completion": "b", "id": {}, "metadata": "x"}\n{"prompt": "é');
  expect(await collected(rowsOf(bytes.subarray(0, -1)))).toMatchObject([
    { group: { prompt: "a" } },
    { place: "Line 2" },
  ]);
});
