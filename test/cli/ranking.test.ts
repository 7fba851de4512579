import { expect, test } from "vitest";
import { formatRanking } from "../../cli/scoring/ranking.ts";

async function* scored(prompt: string, completions: string[], scores: (number | null)[]) {
  const row = { index: 0, place: "Line 1", id: null, isSingle: false, group: { prompt, completions } };
  yield { row, results: scores.map((score) => ({ score, error: score === null ? { message: "Too long." } : null })) };
}

test("completions are ranked best first, with ties level and failures last", async () => {
  expect(await formatRanking(scored("Why?", ["a", "b", "c", "d"], [null, -2, 1.5, 1.5]), 80)).toBe(
    [
      "Line 1: Why?",
      "  rank     score  completion",
      "     1    1.5000  c",
      "     1    1.5000  d",
      "     3   -2.0000  b",
      "     -      null  Too long.\n",
    ].join("\n"),
  );
});

test("a completion cannot control the terminal or add a line", async () => {
  const text = "\x1b[2J\x9b31m\u202eone\r\n     1   99.0000  two";
  const lines = (await formatRanking(scored(text, [text + "x".repeat(99)], [0]), 60)).trimEnd().split("\n");
  expect(lines).toHaveLength(3);
  for (const line of lines) expect(line).toMatch(/^[ -~\ufffd…]{1,60}$/);
});
