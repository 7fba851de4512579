import { expect } from "vitest";
import { published, readJson, renamed } from "./checkpoints.ts";
import type { TestPlatform } from "./platform.ts";

export const CASES = readJson("test/fixtures/cases.json");

const TOLERANCE = 1e-4;

/** Scores each case that transformers scored, and returns the largest difference in a logit. */
export async function expectParity(
  platform: TestPlatform,
  model: string,
  referencePath: string,
  options = {},
  tolerance = TOLERANCE,
) {
  const { cases } = readJson(referencePath);
  expect(Object.keys(cases).length).toBeGreaterThan(10);
  let largest = 0;
  for (const { name, scorer, group } of CASES.filter(({ name }) => name in cases)) {
    const expected: { ids: number[]; logits: number[] }[] = cases[name];
    const { groups, usage } = await platform.score({ type: "model", model, label: 0, ...scorer, ...options }, [group]);
    expect(groups[0].results).toHaveLength(expected.length);
    for (const [index, { score, error, details }] of groups[0].results.entries()) {
      expect.soft(error, `${name}, completion ${index}`).toBeNull();
      const logits = (details?.logits as number[]) ?? [score];
      const difference = Math.max(...expected[index].logits.map((logit, label) => Math.abs(logit - logits[label])));
      expect.soft(difference, `${name}, completion ${index}`).toBeLessThan(tolerance);
      largest = Math.max(largest, difference);
    }
    expect.soft(usage.input_tokens, name).toBe(expected.reduce((sum, { ids }) => sum + ids.length, 0));
  }
  return largest;
}

/** The scorer of an entry of references/formats.json, with its models' folders. */
export function scorerOf(entry) {
  const { model, implicit } = entry.scorer;
  return {
    ...entry.scorer,
    model: entry.renamed ? renamed(published(model), entry.renamed) : published(model),
    implicit: implicit && { ...implicit, reference_model: published(implicit.reference_model) },
  };
}

/** Scores an entry that PyTorch scored, and returns the largest difference in a score or a step's score. */
export async function expectResults(
  platform: TestPlatform,
  scorer: unknown,
  { group, results: expected },
  tolerance = TOLERANCE,
) {
  const { results } = (await platform.score(scorer, [group])).groups[0];
  expect(results.flatMap(({ error }) => error ?? [])).toEqual([]);
  expect(results.map(({ steps }) => steps?.length)).toEqual(expected.map(({ steps }) => steps?.length));
  const numbers = (all) => all.flatMap(({ score, steps = [] }) => [score, ...steps]);
  const wanted = numbers(expected);
  const largest = Math.max(...numbers(results).map((number, index) => Math.abs(number - wanted[index])));
  expect(largest).toBeLessThan(tolerance);
  return largest;
}
