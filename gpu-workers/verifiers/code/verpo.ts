import { mean } from "../../../shared/arithmetic.ts";
import type { Result } from "../../../shared/schemas/score.ts";
import type { Outcome } from "./language.ts";

/** How much more a test that none pass weighs than one that all pass, as an exponent. */
const SHARPNESS = 2;

/** A test weighs more the fewer pass it, and less the more tests are about as hard. */
function difficultyWeights(passRates: number[]): number[] {
  const meanRate = mean(passRates);
  const width = Math.sqrt(mean(passRates.map((rate) => (rate - meanRate) ** 2))) / 2;
  const counts = new Map<number, number>();
  for (const rate of passRates) counts.set(rate, (counts.get(rate) ?? 0) + 1);
  const nearness = (a: number, b: number): number => (a === b ? 1 : Math.exp(-((a - b) ** 2) / (2 * width ** 2)));
  const density = (rate: number): number =>
    [...counts].reduce((sum, [other, count]) => sum + count * nearness(rate, other), 0);
  const weights = new Map([...counts.keys()].map((rate) => [rate, Math.exp(-SHARPNESS * rate) / density(rate)]));
  return passRates.map((rate) => weights.get(rate) ?? 0);
}

/** VeRPO's dense reward: the weights of the tests that were passed. A completion that failed is left out of the rates. */
export function weighByDifficulty(results: Result[]): Result[] {
  const passesOf = ({ details }: Result): boolean[] =>
    ((details?.tests ?? []) as Outcome[]).map(({ status }) => status === "passed");
  const rows = results.filter(({ error }) => !error).map(passesOf);
  const tests = Math.max(0, ...rows.map(({ length }) => length));
  const weights = difficultyWeights(
    Array.from({ length: tests }, (_, test) => rows.filter((row) => row[test]).length / rows.length),
  );
  return results.map((result) => {
    if (result.error) return result;
    const score = passesOf(result).reduce((sum, passed, test) => sum + (passed ? (weights[test] ?? 0) : 0), 0);
    return { ...result, score };
  });
}
