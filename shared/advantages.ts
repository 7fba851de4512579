import type { Advantage, GroupResults } from "./schemas/score.ts";

const TRL_EPSILON = 1e-4;

type Scores = (number | null)[];

/** Applies a formula to the scores that exist. The others stay null, and so stay out of every baseline. */
function overScored(scores: Scores, formula: (deviation: number, std: number, count: number) => number): Scores {
  const scored = scores.filter((score) => score !== null);
  // Measuring from the first score makes equal scores deviate by exactly 0.
  const origin = scored[0] ?? 0;
  const mean = origin + scored.reduce((sum, score) => sum + (score - origin), 0) / scored.length;
  const std = Math.sqrt(scored.reduce((sum, score) => sum + (score - mean) ** 2, 0) / (scored.length - 1));
  return scores.map((score) => (score === null ? null : std > 0 ? formula(score - mean, std, scored.length) : 0));
}

/** An advantage for each score of each group. That of a missing score, or of a group's only one, is 0. */
export function advantages(groups: Scores[], advantage: Advantage): number[][] {
  const { type, epsilon } = typeof advantage === "string" ? { type: advantage, epsilon: null } : advantage;
  const standardise = (deviation: number, std: number): number => deviation / (std + (epsilon ?? TRL_EPSILON));
  const formula = {
    grpo: standardise,
    gdpo: standardise,
    dr_grpo: (deviation: number): number => deviation,
    rloo: (deviation: number, _std: number, count: number): number => (deviation * count) / (count - 1),
  }[type];

  let values = groups.flatMap((scores) => overScored(scores, formula));
  if (type === "gdpo") values = overScored(values, standardise);
  let next = 0;
  return groups.map((scores) => scores.map(() => values[next++] ?? 0));
}

/** Whether an advantage depends on other groups, so that work which was split must be put together first. */
export function spansGroups(advantage: Advantage | null | undefined): boolean {
  return (typeof advantage === "string" ? advantage : advantage?.type) === "gdpo";
}

export function withAdvantages(groups: GroupResults[], advantage: Advantage | null | undefined): GroupResults[] {
  if (!advantage) return groups;
  const values = advantages(
    groups.map(({ results }) => results.map(({ score }) => score)),
    advantage,
  );
  return groups.map(({ id, results }, group) => ({
    id,
    results: results.map((result, index) => ({ ...result, advantage: values[group]?.[index] })),
  }));
}
