import fc from "fast-check";
import { expect, test } from "vitest";
import { RequestError } from "../../shared/errors.ts";
import { FUNCTIONS, STATISTICS } from "../../shared/formula/functions.ts";
import { FACTS } from "../../shared/formula/parse.ts";
import { compileRecipe } from "../../shared/recipes/compile.ts";
import { GroupRun } from "../../shared/recipes/group-run.ts";
import { resultSchema } from "../../shared/schemas/score.ts";
import { AWKWARD_VALUES, textOf, words } from "./inputs.ts";
import { fuzz, PATIENTLY, unlessRefused } from "./runs.ts";

const CALLED = [...FUNCTIONS.keys(), "has", ...Object.keys(STATISTICS).map((name) => `group_${name}`)];
const OPERATORS = words("+ - * / % ** < <= > >= == != === && || ??");
const ATOMS = [
  ...words("a b a b v components a.steps a.passed a.details.x metadata.x params.x metadata.constructor a.__proto__"),
  ...words("0 1 2 0.5 1e308 1e999 true 'stop' []"),
  ...FACTS,
];
const FOREIGN = words("( ) [ ] { } , . ?. ? : ! ; = => ... ` ${ / // /* 1n 0x 09 null this new in \\u0061");

const { term } = fc.letrec<{ term: string }>((tie) => {
  const list = fc.array(tie("term"), { minLength: 1, maxLength: 2 }).map((terms) => terms.join(", "));
  return {
    term: fc.oneof(
      { maxDepth: 3 },
      fc.constantFrom(...ATOMS),
      fc.tuple(tie("term"), fc.constantFrom(...OPERATORS), tie("term")).map((parts) => `(${parts.join(" ")})`),
      fc.tuple(fc.constantFrom("-", "!", ...CALLED), list).map(([name, given]) => `${name}(${given})`),
      fc.tuple(tie("term"), tie("term"), tie("term")).map(([test, yes, no]) => `(${test} ? ${yes} : ${no})`),
      fc.tuple(list, tie("term")).map(([items, index]) => `[${items}][${index}]`),
    ),
  };
});
const jumble = textOf([...ATOMS, ...OPERATORS, ...FOREIGN, ...CALLED.map((name) => `${name}(`)]);
const row = fc.record({
  score: fc.constantFrom(0, 1, -0.5, 1e308, null),
  x: fc.constantFrom(...AWKWARD_VALUES, [1, 2], ["a", 1]),
});
const placings = [
  (formula: string) => ({ formula, values: { v: "b" } }),
  (formula: string) => ({ formula: "v", values: { v: formula } }),
  (formula: string) => ({ values: { v: "b" }, passed: formula, steps: formula }),
  (formula: string) => ({ values: { v: "b" }, channels: { one: formula, two: { formula: "a", mask: formula } } }),
];

function resultsOf(recipe: object, rows: { score: number | null; x: unknown }[]) {
  const compiled = compileRecipe({ type: "recipe", components: { a: "math", b: "math" }, ...recipe }, "scorer");
  const completions = rows.map(({ x }) => ({ text: "é😀", token_count: 2, metadata: { x } }));
  const run = new GroupRun(compiled, { prompt: "", completions }, { x: rows[0].x });
  for (let needs = run.advance(); needs.size > 0; needs = run.advance()) {
    for (const [name, wanted] of needs) {
      for (const index of wanted) {
        const { score, x } = rows[index];
        const error = { code: "verifier_failed", message: "", fault: "platform" } as const;
        run.give(
          name,
          index,
          score === null ? { score, error } : { score, error: null, steps: [score], details: { x } },
        );
      }
    }
  }
  return run.results;
}

test.for([
  ["well-formed", term],
  ["jumbled", jumble],
] as const)(
  "a %s formula is refused, or gives each completion a finite score or an error",
  PATIENTLY,
  async ([, formulas]) => {
    const inputs = fc.tuple(formulas, fc.constantFrom(...placings), fc.array(row, { minLength: 1, maxLength: 3 }));
    let scored = 0;
    await fuzz(inputs, 2000, async ([formula, placed, rows]) => {
      for (const result of (await unlessRefused(RequestError, () => resultsOf(placed(formula), rows))) ?? []) {
        const { score, error } = resultSchema.parse(result);
        expect(score === null).toBe(error !== null);
        if (score !== null) scored++;
      }
    });
    expect(scored).toBeGreaterThan(0);
  },
);
