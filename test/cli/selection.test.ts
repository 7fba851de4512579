import fc from "fast-check";
import { expect, test } from "vitest";
import { newTally, selectedLines } from "../../cli/selection/select-rows.ts";
import { select } from "../../shared/selection/select.ts";

const scoreOf = fc.integer({ min: -2, max: 3 });
const rowOf = fc.record({
  first: fc.nat(3),
  prompt: fc.constantFrom("p", "é"),
  answers: fc.array(fc.tuple(fc.constantFrom(..."abcd😀"), fc.option(scoreOf)), { minLength: 1, maxLength: 4 }),
});
const above = fc.option(scoreOf, { nil: undefined, freq: 2 });
const ruleOf = fc.oneof(
  fc.record({ top: fc.integer({ min: 1, max: 4 }), above }),
  fc.record({ above: scoreOf }),
  fc.record({ pairs: fc.record({ margin: fc.nat(3) }), above }),
);

/** The manual's rules, by counting and with no sorting, hashing or spooling. */
function naive(rows, { top = Infinity, above, pairs }) {
  const every = rows.flatMap(({ first, prompt, answers }) =>
    answers.map(([text, score]) => ({ first, prompt, text, score })),
  );
  const scored = every.filter(({ score }) => score !== null);
  const examples = [];
  let duplicates = 0;
  for (const first of new Set(rows.map((row) => row.first))) {
    const group = scored.filter((each) => each.first === first);
    const distinct = group.filter(
      (each) => group.find(({ prompt, text }) => prompt === each.prompt && text === each.text) === each,
    );
    duplicates += group.length - distinct.length;
    if (pairs) {
      for (const prompt of new Set(group.map((each) => each.prompt))) {
        const same = distinct.filter((each) => each.prompt === prompt);
        const best = same.find(({ score }) => same.every((other) => other.score <= score));
        const worst = same.find(({ score }) => same.every((other) => other.score >= score));
        const gap = best.score - worst.score;
        if (gap > 0 && gap >= pairs.margin && !(best.score <= above))
          examples.push({ prompt, chosen: best.text, rejected: worst.text });
      }
      continue;
    }
    const rankOf = (each) =>
      distinct.filter(
        (other, index) => other.score > each.score || (other.score === each.score && index < distinct.indexOf(each)),
      ).length;
    for (let rank = 0; rank < Math.min(top, distinct.length); rank++) {
      const each = distinct.find((one) => rankOf(one) === rank);
      const beatsOne = distinct.some(({ score }) => score < each.score);
      const isTied = group.some((other) => other !== each && other.score === each.score);
      if (above === undefined ? beatsOne || !isTied : each.score > above)
        examples.push({ prompt: each.prompt, completion: each.text });
    }
  }
  const lines = [...new Set(examples.map((example) => `${JSON.stringify(example)}\n`))];
  return {
    lines,
    counts: { nulls: every.length - scored.length, duplicates, repeats: examples.length - lines.length },
  };
}

test("any rule over scattered groups selects what a naive reading of it does, and accounts for the rest", async () => {
  const property = fc.asyncProperty(fc.array(rowOf, { maxLength: 10 }), ruleOf, async (rows, rule) => {
    async function* scored() {
      for (const [row, { first, prompt, answers }] of rows.entries()) {
        const group = { prompt, completions: answers.map(([text]) => text) };
        yield { row, place: "", first, group, columns: undefined, scores: answers.map(([, score]) => score) };
      }
    }
    const tally = newTally();
    const lines = [];
    for await (const line of selectedLines(scored(), rule, tally, new AbortController().signal)) lines.push(line);
    const expected = naive(rows, rule);
    expect(lines).toEqual(expected.lines);
    expect(tally).toMatchObject(expected.counts);
    const { written, nulls, duplicates, ties, not_above, outranked, repeats, completions } = tally;
    if (!rule.pairs) expect(written + nulls + duplicates + ties + not_above + outranked + repeats).toBe(completions);
  });
  await fc.assert(property, { seed: 7, numRuns: 1000 });
});

test.for([
  ["all wrong", [0, 0, 0], { top: 1 }, []],
  ["a verdict among wrong ones", [0, 1, 0, 0], { top: 2 }, [[1]]],
  ["two right", [0, 1, 1], { top: 1 }, [[1]]],
  ["all right, with a threshold", [1, 1], { top: 1, above: 0.5 }, [[0]]],
  ["a gap of just the margin", [0.1, 0.3], { pairs: { margin: 0.2 } }, [[1, 0]]],
  ["a gap under the margin", [0.1, 0.2999999], { pairs: { margin: 0.2 } }, []],
])("%s", ([, scores, rule, expected]) => {
  const { examples } = select(
    scores.map((score, index) => ({ score, content: `${index}` })),
    rule,
  );
  expect(examples.map((sides) => sides.map(({ content }) => Number(content)))).toEqual(expected);
});
