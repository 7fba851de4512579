import fc from "fast-check";
import { expect, test } from "vitest";
import { prepare } from "../../gpu-workers/verifiers/math/math.ts";
import type { Checker, Verdict } from "../../gpu-workers/verifiers/verifier.ts";

function check(reference: unknown, text: string, given = {}, prompt = "", flags = {}): Verdict {
  const options = { type: "math", strict: false, vote: false, timeout_ms: 5000, ...given } as const;
  const checker = prepare(options, { prompt, reference }, { python: "", renewDeadline() {} }) as Checker;
  return checker.check({ text, turns: [], isCutOff: false, ...flags }) as Verdict;
}

/** A completion a line, with ⏎ for its own line breaks. */
const completions = (table: string): string[] =>
  table
    .trim()
    .split("\n")
    .map((line) => line.replaceAll("⏎", "\n"));

test.each(
  completions(String.raw`
42
**42**
$42$
x = 42
42 apples
\boxed{42}
$\boxed 42$
\fbox{42}
\boxed{\boxed{42}}
Put it in \boxed{}. We get \boxed{42}. I checked it 3 times.
<answer>42</answer>
<answer>⏎The total is 42 eggs.⏎</answer> That took 3 steps.
I guess \boxed{41}. <answer>42</answer>
6 * 7 = 42⏎#### 42
6 * 7 = <<6*7=42>>42⏎A: 42
#### Step 1⏎Take 6 times 7.⏎#### Result⏎We get 42.
The answer is 42.
The answer is: **42**
**Final Answer:** 42
**Answer**:⏎⏎42
Final Answer: The final answer is $42$. I hope it is correct.
The answer is 42 because 6 * 7 = 42 and 7 > 6.
The answer is 42, which is 2 more than 40.
The answer is 6 * 7 = 42.
The answer is⏎\[⏎\frac{84}{2}⏎\]
The answer is 42.⏎⏎We can check that 42 / 6 = 7, so the answer is correct.
The answer is 41. Wait, no. The answer is 42.
答案是42。
She pays $6 for each of 7 pens. So she pays $42 in total.
She pays $6 a pen, so 7 pens cost $42.
After 3 days, the total is 42 apples.
There are 42 apples in the 3 baskets.
She has 42 apples after 3 days.
Thus she earns 6 * 7 = 42 dollars every day.
Therefore $x = 42$.
So the area is \(42\) square units. Let me know if that helps!
The total is 42!
The answer is "42".
{"answer": 42}
So she makes $42 (6 × $7).
Out of 300 students, 42 passed.
To find the answer: add 3 and 3.⏎Seven times that is 42.
The answer is 41. Wait, no, it's 42.
\boxed{41}. That is wrong, it should be 42.
So the width is **42 cm**.
\boxed{41}. Wait, that is wrong: it is \boxed{42}.
\boxed{41}, sorry, I mean \boxed{42}
\boxed{41}. Wait, I made a mistake. The answer is 42.
First, $a = \boxed{6}$. Multiplying by seven then gives $\boxed{42}$.
The number of integers that are not prime is \boxed{42}.
There are at most \boxed{42} of them.
1764 is the square of \boxed{42}.
It is \boxed{42}, not \boxed{41}.
It is not \boxed{41}. The answer is 42.
There is no doubt the answer is 42.
I don't think 41 works, so the answer is 42.
The answer is 42. If the answer is 41, we get a contradiction.
We need the product of 6 and 7, which equals 42.
If you add them you get 42.
If we round up, the answer is 42.
The answer is 41? No, 42.
The answer is 41. No, 42.
The answer is therefore a total of 42 eggs.
Answer: Janet makes $42 a day.
The minimum is $\boxed{42}$ when $x = 3$.
Janet makes **$42** per day by selling 6 eggs at $7 each.
Janet makes $42 per day by selling 6 eggs at $7 each.
All 7 friends get **42** sweets from the 3 jars and 6 bags.
**Step 3:** she has 42 apples.
Therefore, she needs 42 boxes to hold all 7 eggs.
Since each pen is $6, she pays $42.
She pays $42 because each of the 7 pens is $6.
The time for 3 men to paint 7 walls is 42 hours.
The value when x = 3 is 42.
We multiply 6 by 7 to get 42.
\boxed{42}, or \boxed{\frac{84}{2}}
\boxed{42}⏎⏎The final answer is \boxed{42}`),
)("finds 42 in %j", (text) => {
  expect(check("42", text)).toMatchObject({ score: 1, passed: true });
  for (const other of ["41", "6", "7", "3"]) expect(check(other, text).score).toBe(0);
});

test.each(
  completions(String.raw`
3 or 4
3, 4
3 4
3⏎4
\boxed{3} \boxed{4}
\boxed{3}⏎⏎\boxed{4}
$\boxed{3}$. $\boxed{4}$.
\boxed{3}, \boxed{4}, \boxed{3}
\boxed{\boxed{3}\boxed{4}}
The answer is \boxed{3} or \boxed{4}.
The answer is \boxed{3}. Or maybe it is \boxed{4}.
The answer is \boxed{3} or 4.
The answer is $\boxed{3}$ (or possibly $4$).
The answer is 3 or $\boxed{4}$.
It is \boxed{3} if we round down and \boxed{4} if we round up.
<answer>3</answer><answer>4</answer>
<answer>3 or 4</answer>
The answer is 3 or 4.
The answer is either 3 or 4.
The answer is 3, or maybe 4.
The answer is 3. Or 4.
The answer is 3 (or 4).
The answer is 3 apples or 4 apples.
The answer is 3 if it rains and 4 otherwise.
The answer is one of 2, 3, 4 and 5.
The answer is between 3 and 4.
The answer is not 3.
It isn't 4.
It is more than 3.
It could be 3, 4, 5.
So she has 3 or 4 apples.
It takes 3 to 4 days.
It takes 3-4 days.
#### 3⏎#### 4
#### 3 4
The answer is 3. The answer is 4.
\boxed{3} and then \boxed{4
The answer is 3/4.
The answer is 3.4
The answer is -3.
So it is 3 million.
The answer is 3 x + 4.
So it is minus 3.
It is the square root of 4.
The answer is 3 and a half.
The length is 3 \sqrt{4}.
not \boxed{3}
It is definitely not $\boxed{3}$.
<answer>not \boxed{3}</answer>
\boxed{3}. No wait, it is not \boxed{3}.
$\boxed{3}$ is wrong.
The answer is half of $\boxed{4}$.
The answer is negative $\boxed{4}$.
If the answer is \boxed{3}, we get a contradiction.
$\boxed{3}$ if n is even, otherwise 4.
$\boxed{3}$ if n is even and 4 if n is odd.
It is 4 if n is odd, otherwise $\boxed{3}$.
I don't think the answer is 3.
I doubt the answer is 3.
I doubt that it is 3.
The answer is 3 for n even and 4 for n odd.
\boxed{3} for n even and 4 for n odd
If the answer is 3, we get a contradiction.
Suppose the answer is 3.
If x = 3, we get a contradiction.
The answer is 3?
The answer is 3, which is wrong.
3 is wrong.
The answer is anything but 3
The answer is anything but: 3
The answer is no longer 3
The answer is half of 4
The answer is a third of 3
The answer is the reciprocal of 3
The answer is the negative of 3
The answer is the log of 3
The answer is the successor of 3
The answer is far from 3
So it is half of 4.
The answer is negative three.
What is 3?
I cannot solve this.`),
)("gives neither 3 nor 4 for %j", (text) => {
  for (const reference of [3, 4, [3, 4]])
    expect(check(reference, text)).toMatchObject({ score: 0, passed: false, details: { reason: expect.any(String) } });
});

test.each([
  ["2, 5", "The roots are \\boxed{5} and \\boxed{2}.", true],
  ["2, 5", "(a) The width is \\boxed{2}.\n\n(b) The height is \\boxed{5}.", true],
  ["2, 2", "\\boxed{2} and \\boxed{2}", true],
  ["(2, 5)", "$x = \\boxed{2}$, $y = \\boxed{5}$", true],
  ["2, 5", "The solutions are x = 2 and x = 5.", true],
  ["(2, 5)", "The answer is the point (2, 5).", true],
  ["[2, 5)", "So the range is [2, 5).", true],
  ["x^2 + 2x", "So the derivative is x^2 + 2x.", true],
  ["x > 2", "So the solution is x > 2.", true],
  ["2", "So the solution is x > 2.", false],
  ["2, 5", "\\boxed{1}, \\boxed{2}, \\boxed{5}", false],
  ["2, 5", "\\boxed{2}. Wait, that is wrong. It is \\boxed{5}.", false],
  ["(2, 5)", "\\boxed{5}, \\boxed{2}", false],
  ["B", "The answer is (B).", true],
  ["B", "Answer: B. 12 apples", true],
  ["B", "The correct option is B.", true],
  ["B", "The answer is B because A is too small.", true],
  ["B", "The answer is B. It has 4 sides.", true],
  ["B", "The answer is B or C.", false],
  ["\\text{Maria}", "So the answer is Maria.", true],
  ["B", "So statement \\boxed{B} is incorrect.", true],
  ["yes", "Yes.", true],
  ["1500000", "The town has 1.5 million people.", true],
  ["0.75", "So \\boxed{\\frac34} or 75%.", true],
])("against %j, %j passes: %j", (reference, text, passed) => {
  expect(check(reference, text).passed).toBe(passed);
});

test.each([
  [72],
  ["$72$"],
  ["\\boxed{72}"],
  ["\\[ 72 \\]"],
  ["Half of 48 is <<48/2=24>>24.\nIn all, 48+24 = 72.\n#### 72"],
  ["We add 48 and 24 to get $\\boxed{72}$. This is 6 dozen."],
  [["71", 72]],
])("reads the reference %j", (reference) => {
  expect([check(reference, "72").score, check(reference, "24").score]).toEqual([1, 0]);
});

test.each([
  [undefined],
  [""],
  [" $ $ "],
  ["\\boxed{}"],
  ["So it is \\boxed{\\frac{1}{2}"],
  ["Some work\n#### "],
  [[]],
  [["1", ""]],
  [{ answer: 1 }],
  ["9^{9^{9}}"],
  ["100000!"],
  ["1+".repeat(2000)],
])("refuses the reference %j", (reference) => {
  expect(() => check(reference, "1")).toThrow(expect.objectContaining({ code: "invalid_reference" }));
});

test.each([
  "The answer is negative 5.",
  "The answer is minus 5",
  "The answer is negative $5$.",
  "The answer is **negative 5**.",
  "Answer: Negative 5",
  "#### negative 5",
  "<answer>negative 5</answer>",
  "The temperature falls to minus 5 degrees.",
  "The answer is 2 minus 7.",
])("keeps the sign in %j", (text) => {
  expect([check(-5, text).score, check(5, text).score]).toEqual([1, 0]);
  const keyOf = (each: string) => (check(undefined, each, { vote: true }) as { key?: string }).key;
  expect(keyOf(text)).not.toBe(keyOf("5"));
});

test("a number that the prompt gave is set aside, unless it is the only one or is stated", () => {
  const prompt = "A farm packs 1,200 eggs, 8 to a box.";
  const answerIn = (text: string) => check(1, text, {}, prompt).details.answer;
  const texts = ["So 150 boxes hold the 1200 eggs.", "She fills 8.", "With 3 left, the count is 8."];
  expect(texts.map(answerIn)).toEqual([expect.stringMatching(/^150 boxes/), "8", "8"]);
});

test("a completion that was cut off is not read by its last sentence", () => {
  const texts = ["Let me try x = 5", "The answer is 5. To check, let", "\\boxed{5}. To check, let"];
  expect(texts.map((text) => check(5, text, {}, "", { isCutOff: true }).score)).toEqual([0, 1, 1]);
});

test("no sentence passes for two numbers", () => {
  const word = fc.constantFrom(
    ..."2|**3**|$5|7 eggs|negative|minus|is|not|to hold|because|,|.|or|The answer is|\\boxed{2}".split("|"),
  );
  const property = fc.property(fc.array(word, { maxLength: 8 }), (words) => {
    const passing = [2, 3, 5, 7, -2, -3, -5, -7].filter((reference) => check(reference, words.join(" ")).passed);
    expect(passing.length).toBeLessThan(2);
  });
  fc.assert(property, { seed: 7, numRuns: 1000 });
});

test.each([
  ["\frac{1}{2}", "0.5"],
  ["2\times 3\text{ cm}", "6"],
  ["\\\\frac{\\\\pi}{2}", "\\pi/2"],
])("mends the escapes of the reference %j", (reference, text) => {
  expect(check(reference, `\\boxed{${text}}`).passed).toBe(true);
});

test("strict takes only a box", () => {
  const texts = [
    "\\boxed{4}",
    "<answer>\\boxed{4}</answer>",
    "\\boxed{4} <answer>4</answer>",
    "4",
    "#### 4",
    "<answer>4</answer>",
    "\\boxed{4}. Wait, the answer is 5.",
    "\\boxed{4} <answer>5</answer>",
    "not \\boxed{4}",
  ];
  expect(texts.map((text) => check(4, text, { strict: true }).score)).toEqual([1, 1, 1, 0, 0, 0, 0, 0, 0]);
});

test("no text makes a check throw", () => {
  const token = fc.constantFrom(
    ...String.raw`\boxed{ { } ( ) [ ] | \{ \} \frac \sqrt \text{ \pm \cup \sin \log \binom \infty \begin{pmatrix}
\end{pmatrix} \\ & ^ _ ! = < ≈ ∈ , : . $ % ° - + / 0 1 9 1e9 x n e i f m A or and #### <answer> </answer> answer:
constructor __proto__ million \overline \int \sum '`.split(/\s/),
    " ",
    "\n",
    "\0",
    "٣",
    "😀",
  );
  fc.assert(
    fc.property(fc.array(token, { maxLength: 14 }), (tokens) => {
      for (const text of [tokens.join(""), `\\boxed{${tokens.join("")}}`]) {
        expect(check(["x+777", "(777,2)", "y=777x", "777 cm"], text).score).toBe(0);
        expect(check(undefined, text, { vote: true })).toHaveProperty("key");
      }
    }),
    { seed: 7, numRuns: 2000 },
  );
});
