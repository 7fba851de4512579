import type { Spread } from "./file-protocol.ts";
import { valueAtKeys } from "./path.ts";
import type { Advantage, GroupResults, Result } from "./schemas/score.ts";

const TRL_EPSILON = 1e-4;

type Scores = (number | null)[];
type Formula = (deviation: number, std: number, count: number) => number;

/** Applies a formula to the scores that exist. The others stay null, and so stay out of every baseline. */
function overScored(scores: Scores, formula: Formula): Scores {
  const scored = scores.filter((score) => score !== null);
  // Measuring from the first score makes equal scores deviate by exactly 0.
  const origin = scored[0] ?? 0;
  const mean = origin + scored.reduce((sum, score) => sum + (score - origin), 0) / scored.length;
  const std = Math.sqrt(scored.reduce((sum, score) => sum + (score - mean) ** 2, 0) / (scored.length - 1));
  return scores.map((score) => (score === null ? null : std > 0 ? formula(score - mean, std, scored.length) : 0));
}

function optionsOf(advantage: Advantage): Exclude<Advantage, string> {
  return typeof advantage === "string" ? { type: advantage } : advantage;
}

function standardiser(advantage: Advantage): Formula {
  const epsilon = optionsOf(advantage).epsilon ?? TRL_EPSILON;
  return (deviation, std) => deviation / (std + epsilon);
}

/** The rewards of a group that are compared apart: its channels, for GDPO its components, or else its score. */
function rewardsOf(results: Result[], advantage: Advantage): { name: string; weight: number; scores: Scores }[] {
  const { type, weights } = optionsOf(advantage);
  const { channels, components = {} } = results.find(({ score }) => score !== null) ?? {};
  const names = Object.keys(channels ?? (type === "gdpo" ? components : {}));
  if (names.length === 0) return [{ name: "", weight: 1, scores: results.map(({ score }) => score) }];
  return names.map((name) => ({
    name,
    weight: (valueAtKeys(weights, [name]) as number | undefined) ?? channels?.[name]?.weight ?? 1,
    scores: results.map((result) =>
      result.score === null ? null : ((channels ? result.channels?.[name]?.score : result.components?.[name]) ?? null),
    ),
  }));
}

export function withinGroup(group: GroupResults, advantage: Advantage): GroupResults {
  const formulas: Record<string, Formula> = {
    dr_grpo: (deviation) => deviation,
    rloo: (deviation, _std, count) => (deviation * count) / (count - 1),
  };
  const formula = formulas[optionsOf(advantage).type] ?? standardiser(advantage);
  const rewards = rewardsOf(group.results, advantage).map((reward) => ({
    ...reward,
    advantages: overScored(reward.scores, formula),
  }));
  const results = group.results.map((result, row) => {
    const ofChannel = (name: string): number => rewards.find((reward) => reward.name === name)?.advantages[row] ?? 0;
    const channels = Object.entries(result.channels ?? {}).map(([name, channel]) => [
      name,
      { ...channel, advantage: ofChannel(name) },
    ]);
    const total = rewards.reduce((sum, { weight, advantages }) => sum + weight * (advantages[row] ?? 0), 0);
    return { ...result, ...(result.channels && { channels: Object.fromEntries(channels) }), advantage: total };
  });
  const all_equal = rewards.every(({ scores }) => new Set(scores.filter((score) => score !== null)).size < 2);
  return { ...group, results, all_equal };
}

/** Whether an advantage depends on other groups, so that work which was split must be put together first. */
export function spansGroups(advantage: Advantage | null | undefined): boolean {
  return (typeof advantage === "string" ? advantage : advantage?.type) === "gdpo";
}

/** GDPO's last step, for a job that is too large to be in memory at once. */
export function overJob(result: Result, { mean, std }: Spread, advantage: Advantage): Result {
  const deviation = (result.advantage ?? 0) - mean;
  return { ...result, advantage: result.score !== null && std > 0 ? standardiser(advantage)(deviation, std, 0) : 0 };
}

/** The advantage of a missing score, or of a group's only one, is 0. */
export function withAdvantages(given: GroupResults[], advantage: Advantage | null | undefined): GroupResults[] {
  if (!advantage) return given;
  const groups = given.map((group) => withinGroup(group, advantage));
  if (!spansGroups(advantage)) return groups;
  const results = groups.flatMap((group) => group.results);
  const overCall = overScored(
    results.map((result) => (result.score === null ? null : (result.advantage ?? 0))),
    standardiser(advantage),
  );
  for (const [index, result] of results.entries()) result.advantage = overCall[index] ?? 0;
  return groups;
}
