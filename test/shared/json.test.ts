import fc from "fast-check";
import { expect, test } from "vitest";
import { parseJson, scanJson } from "../../shared/json.ts";

const countValues = (value: unknown): number =>
  typeof value === "object" && value !== null
    ? Object.values(value).reduce((sum, item) => sum + countValues(item), 1)
    : 1;
const trap = fc.constantFrom("NaN", '\\"[{,', "\\", "-Infinity", "12345678901234567890");
const { json } = fc.letrec((tie) => ({
  json: fc.oneof(
    { maxDepth: 4 },
    fc.oneof(trap, fc.string({ unit: "binary" }), fc.maxSafeInteger(), fc.float({ min: -1, max: 1 }), fc.boolean()),
    fc.array(tie("json")),
    fc.dictionary(trap, tie("json")),
  ),
}));

test("standard JSON reads as JSON.parse reads it, and its values are counted exactly", () => {
  const property = fc.property(json, fc.nat(2), (value, indent) => {
    const text = JSON.stringify(value, null, indent);
    expect(parseJson(text)).toEqual(JSON.parse(text));
    expect(scanJson(text).values).toBe(countValues(value));
  });
  fc.assert(property, { seed: 3, numRuns: 300 });
});

test("Python's numbers keep their digits, or become null", () => {
  const text = "[NaN, Infinity, -Infinity, 9007199254740991, -9007199254740993, 12345678901234567890.5, 1e21]";
  expect(parseJson(text)).toEqual([null, null, null, 2 ** 53 - 1, "-9007199254740993", 1.2345678901234567e19, 1e21]);
});

test("a fault in a document is reported with its line", () => {
  expect(() => parseJson('[\n  NaN,\n  {"a": 1,}\n]')).toThrow(/on line 3$/);
});
