import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { withAdvantages } from "../../shared/advantages.ts";
import type { Result } from "../../shared/schemas/score.ts";

type Row = (number | null)[];
const TYPES = ["grpo", "dr_grpo", "rloo", "gdpo"] as const;

/** Written by test/fixtures/trl_advantages.py. A row has a reward from each of TRL's reward functions. */
const { cases } = JSON.parse(
  readFileSync(new URL("../fixtures/references/trl-advantages.json", import.meta.url), "utf8"),
) as { cases: { weights: number[]; groups: Row[][]; advantages: Record<(typeof TYPES)[number], number[]> }[] };

const byName = <Value>(values: Value[]): Record<string, Value> =>
  Object.fromEntries(values.map((value, index) => [`reward${index}`, value]));

/** What a recipe returns whose formula is the weighted sum of the components that have a score. */
function resultOf(row: Row, weights: number[]): Result {
  const terms = row.flatMap((reward, index) => (reward === null ? [] : [reward * (weights[index] as number)]));
  const score = terms.length === 0 ? null : terms.reduce((sum, term) => sum + term);
  return { score, error: null, components: byName(row) };
}

test.for(TYPES)("%s gives TRL's advantages on random groups", (type) => {
  for (const [index, { weights, groups, advantages }] of cases.entries()) {
    const scored = groups.map((rows) => ({ id: null, results: rows.map((row) => resultOf(row, weights)) }));
    const ours = withAdvantages(scored, type === "gdpo" ? { type, weights: byName(weights) } : type);
    // Five places is what TRL's float32 holds of a value near 30.
    expect(
      ours.flatMap(({ results }) => results.map(({ advantage }) => advantage)),
      `case ${index}`,
    ).toEqual(advantages[type].map((value) => expect.closeTo(value, 5)));
  }
});

test("the groups include every awkward kind", () => {
  const groups = cases.flatMap((drawn) => drawn.groups);
  const scoredRows = (rows: Row[]): Row[] => rows.filter((row) => row.some((reward) => reward !== null));
  const kinds: Record<string, (rows: Row[]) => boolean> = {
    "no row scored": (rows) => scoredRows(rows).length === 0,
    "one row scored": (rows) => scoredRows(rows).length === 1,
    "some rows unscored": (rows) => scoredRows(rows).length > 1 && scoredRows(rows).length < rows.length,
    "a row lacks one reward": (rows) => scoredRows(rows).some((row) => row.includes(null)),
    "all equal": (rows) => scoredRows(rows).length > 1 && new Set(rows.map(String)).size === 1,
  };
  expect(Object.keys(kinds).filter((kind) => !groups.some((rows) => kinds[kind]?.(rows)))).toEqual([]);
});
