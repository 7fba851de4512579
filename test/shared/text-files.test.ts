import { gzipSync } from "node:zlib";
import { stringify } from "csv-stringify/sync";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { asLines, read, readSource, sourceOf } from "../support/reading.ts";

const row = (prompt: string) => ({ prompt, completion: "A" });
const group = (prompt: string) => ({ prompt, completions: ["A"] });
const csv = (rows: object[], options = {}) => stringify(rows, { header: true, ...options });
const indented = (value: unknown) => JSON.stringify(value, null, 2);

const piece = fc.oneof(fc.string({ unit: "grapheme" }), fc.constantFrom(...'\n\t,;|"\\{}] à'));
const text = fc.array(piece, { maxLength: 4 }).map((pieces) => pieces.join(""));
const rowsOfText = fc.array(
  fc.record({ prompt: text.map((each) => `Q${each}`), completion: text }, { noNullPrototype: true }),
  { minLength: 1 },
);

test.for<[string, (rows: object[]) => string | Buffer]>([
  ["gzipped JSON Lines", (rows) => gzipSync(asLines(rows))],
  ["a gzip member a row", (rows) => Buffer.concat(rows.map((each) => gzipSync(asLines([each]))))],
  ["joined files with byte-order marks", (rows) => rows.map((each) => `\ufeff${asLines([each])}`).join("")],
  ["a list with a byte-order mark", (rows) => `\ufeff${indented(rows)}`],
  ["indented rows one after another", (rows) => rows.map(indented).join("\n")],
  ["a request a line", (rows) => asLines(rows.map((each) => ({ groups: [each], scorer: "math" })))],
  ["CSV", csv],
  ["gzipped CSV", (rows) => gzipSync(csv(rows))],
  ["TSV", (rows) => csv(rows, { delimiter: "\t" })],
  ["semicolons and a byte-order mark", (rows) => csv(rows, { delimiter: ";", bom: true, quoted: true })],
  ["CSV with CRLF throughout", (rows) => csv(rows).replaceAll("\n", "\r\n")],
  ["CSV under a title", (rows) => `Rollouts, night of 3 May\n\n${csv(rows)}\n,\n`],
  ["CSV with a header in capitals", (rows) => csv(rows).replace("prompt,completion", "PROMPT ,Completion")],
  ["joined CSV files", (rows) => rows.map((each) => csv([each])).join("")],
])("%s gives the rows that were saved, however the bytes arrive", async ([, save]) => {
  const property = fc.asyncProperty(rowsOfText, fc.integer({ min: 1, max: 40 }), async (rows, size) => {
    const { groups } = await readSource(sourceOf(save(rows), "rows", size));
    expect(groups).toEqual(rows.map(({ prompt, completion }) => ({ prompt, completions: [completion] })));
  });
  await fc.assert(property, { seed: 7, numRuns: 30 });
});

describe("JSON", () => {
  test("a row that is not UTF-8 fails alone", async () => {
    const { groups } = await read(Buffer.from(asLines([row("a"), row("é"), row("c")]), "latin1"));
    expect(groups).toEqual([group("a"), expect.stringMatching(/^Line 2: .*not UTF-8/), group("c")]);
  });

  test.for([
    ['{\n"prompt": "b",\n"completion": "A",\n}', /^Item 2, line 3: .*not valid JSON.*line 6$/],
    [`${"[".repeat(100)}${"]".repeat(100)}`, /^Item 2, line 3: .*nested more than 64/],
    [JSON.stringify(row("x".repeat(2 ** 23))), /^Item 2, line 3: .*8 MiB/],
    ["null", /^Item 2, line 3: A row is an object/],
  ] as const)("a bad item of a list (%#) fails alone, with its line", async ([item, problem]) => {
    const { groups } = await read(`[\n${JSON.stringify(row("a"))},\n${item},\n${JSON.stringify(row("c"))}\n]`);
    expect(groups).toEqual([group("a"), expect.stringMatching(problem), group("c")]);
  });

  test.for([
    ['[{"prompt": "a", "completion": "A"},\n{"prompt": "b", "compl', /cut short.*item 2, on line 2/],
    ['[{"prompt": "a", "completion": "A"}', /cut short/],
    ['[\n{"prompt": "a", "completion": "A"}}, {}]', /stray.*item 1, on line 2/],
  ] as const)("a list whose rows cannot be told apart (%#) is refused", async ([content, message]) => {
    await expect(read(content)).rejects.toMatchObject({
      code: "invalid_json",
      message: expect.stringMatching(message),
    });
  });

  test("a row's own column named groups is not a request's", async () => {
    const own = { ...row("a"), groups: [row("b")] };
    expect((await read([own])).groups).toEqual([group("a")]);
    expect((await read(indented(own))).groups).toEqual([group("a")]);
  });

  test("the mapping holds after many bad rows, and a file of nothing else is refused", async () => {
    const mapping = { columns: { prompt: "text" } };
    const { groups } = await read(`${"log\n".repeat(200)}{"text": "a", "completion": "A"}`, mapping);
    expect(groups.slice(199)).toEqual([expect.stringMatching(/^Line 200/), group("a")]);
    await expect(read("{x}\n".repeat(10_001))).rejects.toThrow("None of its first 10,000 rows");
  });
});

describe("CSV", () => {
  test("a bad row fails alone, with the line that it starts on", async () => {
    const lines = ["prompt,completion", '"a\r\nb",A', "one,comma,more", "", "few", '"stray,A', 'x,"y,A', "z,A", '"cut'];
    expect((await read(lines.join("\r\n"))).groups).toEqual([
      group("a\nb"),
      expect.stringMatching(/^Line 4: The row has 3 cells, and the header has 2/),
      expect.stringMatching(/^Line 6: The row has 1 cell/),
      expect.stringMatching(/^Line 7: A stray quote makes the row run on to line 8/),
      group("z"),
      expect.stringMatching(/^Line 10: A quote is never closed/),
    ]);
  });

  test("an oversized row fails alone", async () => {
    const { groups } = await read(csv([row("a"), row("x".repeat(2 ** 23)), row("c")]));
    expect(groups).toEqual([group("a"), expect.stringMatching(/^Line 3: .*8 MiB/), group("c")]);
  });

  test("a title is warned of, and mapped names find the header", async () => {
    const { groups, warnings } = await read("Night,3\nIn,Out\na,A\n", { columns: { prompt: "in", completion: "out" } });
    expect([groups, warnings]).toEqual([[group("a")], [expect.stringMatching(/^Line 1 is above the header/)]]);
  });

  test("cells stay text, and an empty optional one is absent", async () => {
    const { groups } = await read(',prompt,completion,reference\n0,007,[1],"[1, 2]"\n1,a,,\n');
    expect(groups).toEqual([
      { prompt: "007", completions: ["[1]"], reference: "[1, 2]" },
      { prompt: "a", completions: [""] },
    ]);
  });

  test("a row of totals is not scored", async () => {
    const { groups } = await read("id,prompt,completion,tokens\n,a,A,5\nTotal,,,5\n");
    expect(groups).toEqual([group("a"), expect.stringMatching(/^Line 3: .*neither a prompt nor a completion/)]);
  });

  test("a list in Python's notation is named", async () => {
    expect((await read(`prompt,completions\na,"['A', 'B']"`)).groups[0]).toMatch(/^Line 2: .*json\.dumps/);
  });
});

test.for([
  '{"id": 12345678901234567891, "question": "a", "response": "A", "answer": -98765432109876543210}',
  '[{"id": 12345678901234567891, "prompt": "a", "completion": "A", "reference": -98765432109876543210}]',
  "id,prompt,completion,reference\n12345678901234567891,a,A,-98765432109876543210",
])("large integers keep their digits (%#)", async (content) => {
  const expected = { ...group("a"), id: "12345678901234567891", reference: "-98765432109876543210" };
  expect((await read(content)).groups).toEqual([expected]);
});

const gzipped = gzipSync(asLines([row("a"), row("b")]));

test.for<[string, string | Buffer]>([
  ["not UTF-8", Buffer.from("prompt,completion\na,café", "latin1")],
  ["not UTF-8", Buffer.from(`\ufeff${asLines([row("a")])}`, "utf16le")],
  ["two columns named", "prompt,completion,prompt\na,A,b"],
  ["cut short", gzipped.subarray(0, -10)],
  ["gzipped twice", gzipSync(gzipped)],
  ["spreadsheet", "PK\x03\x04"],
])("a file is refused as %s", async ([cause, content]) => {
  await expect(read(content)).rejects.toMatchObject({ name: "RequestError", message: expect.stringContaining(cause) });
});

const many = Array.from({ length: 5000 }, (_, index) => row(`Question ${index}`));

test.for([asLines(many), JSON.stringify(many), csv(many), gzipSync(asLines(many))])(
  "a failure of the source (%#) comes through as it is",
  async (content) => {
    const failure = new Error("The connection broke.");
    async function* bytes() {
      yield Buffer.from(content).subarray(0, -20);
      throw failure;
    }
    await expect(readSource({ name: "rows", bytes: bytes() })).rejects.toBe(failure);
  },
);
