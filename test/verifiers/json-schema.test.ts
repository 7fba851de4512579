import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { RecentValues } from "../../gpu-workers/recent-values.ts";
import { prepare } from "../../gpu-workers/verifiers/json-schema/json-schema.ts";
import type { Verdict } from "../../gpu-workers/verifiers/verifier.ts";
import { startPlatform } from "../support/platform.ts";

const platform = await startPlatform();
const PERSON = {
  type: "object",
  properties: { name: { type: "string" }, age: { type: "integer", minimum: 0 } },
  required: ["name"],
  additionalProperties: false,
};
const ADA = '{"name": "Ada"}';
const DRAFT_7 = "http://json-schema.org/draft-07/schema#";
const DRAFT_2019 = "https://json-schema.org/draft/2019-09/schema";
const DRAFT_2020 = "https://json-schema.org/draft/2020-12/schema";

async function verdictOf(reference: unknown, text: string) {
  const checker = await prepare(
    { type: "json_schema", strict: false, timeout_ms: 5000 },
    { prompt: "", reference },
    { renewDeadline() {}, python: "", account: "x" },
  );
  return checker.check({ text, turns: [], isCutOff: false }) as Verdict;
}

async function resultsOf(options: object, reference: unknown, completions: string[]) {
  const scorer = { type: "json_schema", ...options };
  return (await platform.score(scorer, [{ prompt: "", reference, completions }])).groups[0].results;
}

describe("finding the JSON", () => {
  test.each([
    [ADA, 1],
    [`Here:\n\`\`\`json\n${ADA}\n\`\`\`\nRun:\n\`\`\`sh\nls\n\`\`\``, 1],
    [`\`\`\`\n${ADA}\n\`\`\``, 1],
    [`${ADA}\n\`\`\``, 1],
    [`${ADA}\n\`\`\`\nThat is all.`, 1],
    [`Not {}, but <answer>\n\`\`\`json\n${ADA}\n\`\`\`\n</answer>`, 1],
    [`<json>${ADA}</json>`, 1],
    ['As [1] says, it is {"name": "}\\"{"} (see [2]).', 1],
    ['{"name": "<answer>1</answer> ```json 2```"}', 1],
    [`\`\`\`json\n${ADA}\n\`\`\`\n\`\`\`json\n{}\n\`\`\``, 0],
    [`[${ADA}`, 0],
    [`{person: ${ADA}}`, 0],
    ['{"name": "Ada",}', 0],
    ["{'name': 'Ada'}", 0],
    ['{"name": 12345678901234567890}', 0],
    ["Ada", 0],
  ])("%j scores %d", async (text, score) => {
    expect((await verdictOf(PERSON, text)).score).toBe(score);
  });

  test.each([
    ["nothing", ""],
    ["NaN", "[NaN]"],
    ["an overflow", "[1e999]"],
    ["deep nesting", "[".repeat(100_000) + "]".repeat(100_000)],
    ["a million values", `[${"0,".repeat(1_000_000)}0]`],
  ])("%s does not fit even the schema true", async (_, text) => {
    expect(await verdictOf(true, text)).toMatchObject({ score: 0, details: { reason: expect.any(String) } });
  });

  test("any value is found, bare or fenced, and equals itself alone", async () => {
    const json = fc.jsonValue({ maxDepth: 3 }).map((value) => JSON.stringify(value));
    const property = fc.asyncProperty(json, async (text) => {
      const schema = { const: JSON.parse(text) };
      for (const each of [text, `So:\n\`\`\`json\n${text}\n\`\`\``])
        expect((await verdictOf(schema, each)).score).toBe(1);
      expect((await verdictOf(schema, `[${text}]`)).score).toBe(0);
    });
    await fc.assert(property, { seed: 1 });
  });
});

test.each([
  [{ $schema: DRAFT_7, items: [{ type: "string" }], additionalItems: false }, '["a"]', '["a", 1]'],
  [{ $schema: DRAFT_7, $ref: "#/definitions/n", definitions: { n: { type: "null" } } }, "null", "0"],
  [{ $schema: DRAFT_2019, allOf: [{ properties: { a: true } }], unevaluatedProperties: false }, '{"a": 1}', '{"b": 1}'],
  [{ $schema: DRAFT_2020, prefixItems: [{ type: "string" }], items: false }, '["a"]', "[1]"],
  [{ prefixItems: [{ type: "string" }] }, '["a"]', "[1]"],
  [{ items: [{ type: "string" }] }, '["a", 1]', "[1]"],
  [{ type: "array", items: { $ref: "#" } }, "[[], [[]]]", "[[1]]"],
  [{ type: "integer", id: "n", "x-note": 1 }, "1.0", '"1"'],
  [{ type: "string", nullable: true, format: "email" }, '"no address"', "1"],
  [{ $async: true, type: "string" }, '"a"', "1"],
  [{ name: "person", strict: true, schema: PERSON }, ADA, "{}"],
  [{ required: ["constructor"] }, '{"constructor": 1}', "{}"],
  [{ properties: { a: { default: 1 } }, required: ["a"] }, '{"a": 2}', "{}"],
  [{ multipleOf: 0.01 }, "19.99", "19.999"],
  [{ enum: [{ a: 1, b: 2 }] }, '{"b": 2, "a": 1.0}', '{"valueOf": 1}'],
  [{ uniqueItems: true }, '[{"toString": 1}, {"toString": 2}, 1, "1"]', '[{"a": 1, "b": 2}, {"b": 2, "a": 1}]'],
  [{ properties: { a: { pattern: "^a" }, b: { pattern: "^b" } } }, '{"a": "ax", "b": "bx"}', '{"b": "a"}'],
  [{ patternProperties: { "^\\u0061+$": { type: "null" } } }, '{"aa": null, "b": 1}', '{"aa": 1}'],
])("%j accepts %s and refuses %s", async (schema, good, bad) => {
  expect([(await verdictOf(schema, good)).score, (await verdictOf(schema, bad)).score]).toEqual([1, 0]);
});

test("patterns mean what they do in ECMAScript", async () => {
  const atom = fc.constantFrom(
    ...String.raw`a . \s \S \d \w+ [\s.] [^\S\n] [[:a] \. \\s \p{L} \p{Script=Han} (a|1)* $ ^`.split(" "),
  );
  const pattern = fc.array(atom, { minLength: 1, maxLength: 3 }).map((atoms) => atoms.join(""));
  const text = fc.string({ unit: fc.constantFrom(..."a1.s[\\ \r\n\v\u00a0\u2028猫😀"), maxLength: 4 });
  const property = fc.asyncProperty(pattern, text, async (pattern, text) => {
    expect((await verdictOf({ pattern }, JSON.stringify(text))).passed).toBe(new RegExp(pattern, "u").test(text));
  });
  await fc.assert(property, { seed: 2, numRuns: 600 });
});

test("schemas that share an $id do not meet", async () => {
  const $id = "https://example.invalid/shared";
  expect((await verdictOf({ $id, type: "string" }, '"a"')).score).toBe(1);
  expect((await verdictOf({ $id, type: "number" }, '"a"')).score).toBe(0);
  await expect(verdictOf({ $ref: $id }, "1")).rejects.toThrow("Nothing is fetched");
  expect((await verdictOf({ $id: DRAFT_2020, type: "null" }, "null")).score).toBe(1);
  expect((await verdictOf({ type: "boolean" }, "true")).score).toBe(1);
});

test("the cache drops the least recently used beyond its count or size", () => {
  const made: string[] = [];
  const cache = new RecentValues<number>({ count: 2, size: 5 });
  for (const key of ["a", "b", "a", "c", "a", "b", "large", "b"]) cache.get("x", key, () => made.push(key));
  expect(made).toEqual(["a", "b", "c", "b", "large", "b"]);
});

describe("through the platform", () => {
  test("the schema is the option, or else the reference", async () => {
    for (const [options, reference] of [
      [{ schema: PERSON }, "unused"],
      [{}, PERSON],
      [{}, JSON.stringify(PERSON)],
    ] as const) {
      const [good, bad] = await resultsOf(options, reference, [ADA, '{"age": -1, "pet": 1}']);
      expect(good).toMatchObject({ score: 1, passed: true, details: { answer: ADA } });
      expect(bad).toMatchObject({ score: 0, passed: false });
      expect(bad.details?.violations).toEqual([
        { path: "", keyword: "required", message: "must have required property 'name'" },
        { path: "", keyword: "additionalProperties", message: 'must NOT have additional properties: "pet"' },
        { path: "/age", keyword: "minimum", message: "must be >= 0" },
      ]);
    }
  });

  test("strict accepts nothing around the JSON", async () => {
    const results = await resultsOf({ strict: true }, PERSON, [`<think>Hm.</think> ${ADA}\n`, `Here: ${ADA}`]);
    expect(results.map(({ score }) => score)).toEqual([1, 0]);
  });

  test("the bounds of an int64 are numbers", async () => {
    const results = await resultsOf({}, '{"type": "integer", "maximum": 9223372036854775807}', ["5", "1e19"]);
    expect(results.map(({ score }) => score)).toEqual([1, 0]);
  });

  test.each([
    [undefined, "There is none"],
    ["{", "not valid JSON"],
    [[PERSON], "neither an object"],
    [{ type: "text" }, "malformed"],
    [{ required: "name" }, "malformed"],
    [{ name: "Ada", title: "Countess" }, "no keyword"],
    [{ $schema: "http://json-schema.org/draft-04/schema#" }, "Convert it"],
    [{ properties: { a: { $ref: "https://example.invalid/a.json" } } }, "Nothing is fetched"],
    [{ $ref: "#/$defs/missing" }, "can't resolve"],
    [{ allOf: [{ $ref: "#" }] }, "without end"],
    [{ pattern: "(?=a)" }, "linear time"],
    [{ pattern: "(?<x>a)\\k<x>" }, "back-reference"],
  ])("the reference %j is broken", async (reference, message) => {
    const error = { code: "invalid_reference", message: expect.stringContaining(message) };
    expect(await resultsOf({}, reference, ["not JSON"])).toMatchObject([{ score: null, error }]);
  });

  test("answers that would take a plain validator for ever get their verdict", async () => {
    const long = `${"a".repeat(50_000)}!`;
    const branch = (op: string) => ({ required: [op], properties: { of: { $ref: "#" } } });
    const cases = [
      [{ pattern: "^(a+)+$" }, JSON.stringify(long), 0],
      [{ patternProperties: { "^(a+)+$": false } }, JSON.stringify({ [long]: 1 }), 1],
      [{ uniqueItems: true }, JSON.stringify(Array.from({ length: 100_000 }, (_, n) => [n])), 1],
      [
        { oneOf: [branch("x"), branch("y"), branch("z")] },
        `${'{"z": 1, "of": '.repeat(50)}{"z": 1}${"}".repeat(50)}`,
        1,
      ],
    ] as const;
    for (const [schema, text, score] of cases) {
      const [result] = await resultsOf({ schema }, undefined, [text]);
      expect([result.score, result.details?.overran]).toEqual([score, undefined]);
    }
  });
});
