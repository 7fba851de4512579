import fc from "fast-check";
import { expect, test } from "vitest";
import { RequestError } from "../../shared/errors.ts";
import { compileRecipe, refuseMissingParams } from "../../shared/recipes/compile.ts";
import { GroupRun } from "../../shared/recipes/group-run.ts";

/** Each row gives its components' scores, and is its completion's metadata too. */
function evaluate(formula: string, rows: object[] = [{}], more = {}) {
  const compiled = compileRecipe({ type: "recipe", components: { a: "x", b: "x" }, formula, ...more }, "scorer");
  const run = new GroupRun(
    compiled,
    { prompt: "", completions: rows.map((metadata) => ({ text: "é😀", metadata })) },
    {},
  );
  for (let needs = run.advance(); needs.size > 0; needs = run.advance()) {
    for (const [name, wanted] of needs) {
      for (const row of wanted) {
        const score = rows[row][name] ?? null;
        run.give(name, row, {
          score,
          error: score === null ? { code: "verifier_failed", message: "", fault: "platform" } : null,
        });
      }
    }
  }
  return run.results;
}
const scores = (...given: Parameters<typeof evaluate>) => evaluate(...given).map(({ score }) => score);

test("arithmetic, tests and conditionals agree with JavaScript's", () => {
  const { term } = fc.letrec((tie) => ({
    term: fc.oneof(
      { maxDepth: 4 },
      fc.constantFrom("a", "b", "0", "2", "0.5"),
      fc.tuple(tie("term"), fc.constantFrom("+", "-", "*"), tie("term")).map((parts) => parts.join(" ")),
      fc
        .tuple(tie("term"), fc.constantFrom("<", ">=", "==", "!="), tie("term"))
        .map(([x, test, y]) => `((${x}) ${test} (${y}))`),
      fc.tuple(tie("term"), fc.constantFrom("&&", "||"), tie("term")).map(([x, test, y]) => `((${x}) ${test} (${y}))`),
      fc.tuple(tie("term"), tie("term"), tie("term")).map(([test, yes, no]) => `((${test}) ? ${yes} : ${no})`),
    ),
  }));
  const number = fc.integer({ min: -3, max: 3 });
  const property = fc.property(term, number, number, (formula: string, a, b) => {
    expect(scores(formula, [{ a, b }])[0]).toBeCloseTo(Number(new Function("a", "b", `return ${formula}`)(a, b)), 9);
  });
  fc.assert(property, { seed: 5, numRuns: 300 });
});

test("any text is a formula or is refused with a position", () => {
  const piece = fc.constantFrom(
    ..."a b ( ) [ ] , . ? : ?? + - ** 1 '' sum group_min metadata params => ` ; { } / _ constructor".split(" "),
  );
  const property = fc.property(fc.array(piece, { minLength: 1, maxLength: 8 }), (pieces) => {
    try {
      const [{ score, error }] = evaluate(pieces.join(" "), [{ a: 1, b: 2 }]);
      expect(Number.isFinite(score) !== !!error).toBe(true);
    } catch (error) {
      expect(error).toBeInstanceOf(RequestError);
      expect(error.message).toMatch(/at position \d+/);
    }
  });
  fc.assert(property, { seed: 5, numRuns: 3000 });
});

test.for<[string, number | null]>([
  ["characters + turns + tool_calls", 3],
  ["-7 % 3", 2],
  ["median(metadata.list) + metadata.list[-1] + metadata['odd key']", 11],
  ["sum(metadata.list * [1, 0, 1] + 1)", 8],
  ["metadata.word in ['x', 'y']", 1],
  ["metadata.word == 1", null],
  ["metadata.list", null],
  ["metadata.list + [1]", null],
  ["metadata.constructor.name ?? 7", 7],
  ["min([])", null],
  ["1 / 0 > 5", null],
  ["log(0) ?? -9", -9],
  ["has(a) + has(metadata.list)", 1],
  ["0 * a", null],
  ["tokens", null],
  ["2 && 0.3", 0.3],
  ["0 || 0.3", 0.3],
  ["0 && a", 0],
  ["0.5 || a", 0.5],
  ["tokens ?? 3", 3],
  ["metadata.length ?? tokens ?? 3", 3],
  ["has(tokens) ? tokens : 3", 3],
  ["(1 / tokens) ?? 0", null],
  ["group_min(tokens) ?? 0", null],
  ["has(1 / tokens)", null],
  ["(metadata.word == 1) ?? 0", null],
  ["(2 * a + metadata.absent) ?? 4", 4],
])("%s is %s", ([formula, expected]) => {
  expect(scores(formula, [{ list: [1, 2, 4], word: "y", "odd key": 5 }])).toEqual([expected]);
});

test.for<[string, number, string]>([
  ["a + c", 5, "c is unknown"],
  ["a +", 4, "unexpected token"],
  ["a and b", 3, "&&"],
  ["a ^ 2", 3, "**"],
  ["a // 2", 3, "floor"],
  ["0 < a < 1", 7, "do not chain"],
  ["a = 1", 1, "=="],
  ["1 + sigmod(a)", 5, "no function sigmod"],
  ["clamp(a, 0)", 1, "3 arguments"],
  ["a.scor", 3, "no scor"],
  ["a; b", 4, "one expression"],
  ["(() => 1)()", 1, "no function"],
  [`${"(".repeat(2000)}1${")".repeat(2000)}`, undefined, "at position"],
])("%s is refused at its position", ([formula, position, words]) => {
  expect(() => evaluate(formula)).toThrow(`scorer.formula: at position ${position ?? ""}`);
  expect(() => evaluate(formula)).toThrow(words);
});

test("values are computed once, and may not depend on themselves", () => {
  const doubling = Object.fromEntries(
    Array.from({ length: 32 }, (_, n) => [`v${n}`, n === 0 ? "a" : `v${n - 1} + v${n - 1}`]),
  );
  expect(scores("v31", [{ a: 1 }], { values: doubling })).toEqual([2 ** 31]);
  expect(() => evaluate("x", [{}], { values: { x: "y", y: "1 + x" } })).toThrow("depends on itself");
});

test("a group statistic takes its condition, leaves failures out, and asks only for what it needs", () => {
  const results = evaluate("a > 0 ? b - group_min(b, a > 0) : -1", [
    { a: 1, b: 5 },
    { a: 1, b: 3 },
    { a: 0, b: 1 },
    { a: 1 },
  ]);
  expect(results).toMatchObject([
    { score: 2 },
    { score: 0 },
    { score: -1, components: { a: 0, b: null } },
    { score: null, error: { fault: "platform" } },
  ]);
  expect(scores("group_mean(b, a > 0)", [{ a: 0, b: 1 }])).toEqual([null]);
  expect(scores("group_mean(b, a > 0) ?? group_count()", [{ a: 0 }, { a: 0 }])).toEqual([2, 2]);
  expect(scores("group_max(metadata.x)", [{ x: 1 }, {}])).toEqual([null, null]);
});

test("a fallback excuses a missing parameter only when it is the parameter's own", () => {
  const check = (formula: string) => () =>
    refuseMissingParams(compileRecipe({ type: "recipe", components: { a: "x" }, formula }, "scorer"), {});
  expect(check("(a * params.weight) ?? 0")).toThrow("params.weight: the formula needs it");
  for (const formula of ["params.w ?? params.v ?? 1", "params.w[0] ?? 1", "has(params.w) ? params.w : 1"]) {
    expect(check(formula)).not.toThrow();
    expect(scores(formula)).toEqual([1]);
  }
});
