import fc from "fast-check";
import { expect, test } from "vitest";
import { differenceOf } from "../../gpu-workers/verifiers/code/outputs.ts";
import { programFinder } from "../../gpu-workers/verifiers/code/program.ts";
import { fencesIn } from "../../gpu-workers/verifiers/fences.ts";

test.for<[string, [string, string][]]>([
  [
    "a\n```Python title=x\nb\n\nc\n```\n~~~\nd\n~~~",
    [
      ["python", "b\n\nc"],
      ["", "d"],
    ],
  ],
  ["So: ```sql\nSELECT 1```", [["sql", "SELECT 1"]]],
  ["```sql SELECT 1```", [["sql", "SELECT 1"]]],
  ["Use ```x``` here", [["", "x"]]],
  ["````\n```\n````", [["", "```"]]],
  ["```sql SELECT a\nFROM `t````", [["sql", "SELECT a\nFROM `t`"]]],
  ["```py\n# strips ```\nx\n```", [["py", "# strips ```\nx"]]],
  ["```js\ncut off", [["js", "cut off"]]],
])("the fences of %j are found", ([text, expected]) => {
  expect(fencesIn(text).map(({ language, code }) => [language, code])).toEqual(expected);
});

test("a fenced program is found as it was written, whatever the prose and line endings", () => {
  const find = programFinder({ cases: [] }, "python");
  const line = fc.stringMatching(/^[ a-z=()<>"'#~]{0,12}$/);
  const property = fc.property(fc.array(line), line, fc.constantFrom("\n", "\r\n"), (lines, prose, ending) => {
    const program = ["print(1)", ...lines];
    const text = [`A ${prose}`, "```python", ...program, "```", "It prints:", "```", "1", "```"].join(ending);
    expect(find(text)).toBe(program.join("\n"));
  });
  fc.assert(property, { seed: 4 });
});

test.for<[string, string, number, boolean]>([
  ["1  2 \r\n\n3", "1 2\n3\n", 0, true],
  ["0.5", "0.500", 0, true],
  ["0.3333334", "0.333333", 1e-6, true],
  ["0.3333334", "0.333333", 0, false],
  ["007", "7", 0, false],
  ["1000001", "1000000", 1e-3, false],
  ["1 2", "1\n2", 0, false],
  ["1\n2", "1", 0, false],
  ["", "0", 0, false],
])("the output %j against %j, within %d: %s", ([printed, expected, tolerance, isSame]) => {
  expect(differenceOf(printed, expected, tolerance) === undefined).toBe(isSame);
});
