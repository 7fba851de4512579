import { isTransient } from "../errors.ts";
import type { ShardResults } from "../file-protocol.ts";
import type { Group } from "../schemas/group.ts";
import type { Result } from "../schemas/score.ts";

export interface Round {
  groups: Group[];
  /** Puts the results of `groups` in their places among the earlier ones. */
  merged(scored: ShardResults): ShardResults;
}

/**
 * What is left to score of a shard: at first all of it, and in a retry the completions with no score. Where scores
 * depend on the group, all of it is scored and charged again, and so only after a fault that can pass.
 * It keeps its earlier scores if fewer come back.
 */
export function nextRound(groups: Group[], earlier: ShardResults | undefined, isScoredWhole: boolean): Round {
  if (!earlier) return { groups, merged: (scored) => scored.map(({ results, details }) => ({ results, details })) };
  const asked = earlier.map(({ results }) => {
    const places = [...results.keys()];
    if (!isScoredWhole) return places.filter((place) => results[place]?.score === null);
    return results.some(({ error }) => isTransient(error)) ? places : [];
  });
  return {
    groups: groups.flatMap((group, index) => {
      const completions = asked[index]?.flatMap((place) => group.completions.slice(place, place + 1)) ?? [];
      return completions.length > 0 ? [{ ...group, completions }] : [];
    }),
    merged(scored) {
      const fresh = scored.values();
      return earlier.map((before, index) => {
        const places = asked[index] ?? [];
        if (places.length === 0) return before;
        const again = fresh.next().value as ShardResults[number];
        if (isScoredWhole && countScored(again) < countScored(before)) return before;
        const results = [...before.results];
        for (const [nth, place] of places.entries()) results[place] = again.results[nth] as Result;
        return { results, details: places.length === results.length ? again.details : before.details };
      });
    },
  };
}

function countScored({ results }: ShardResults[number]): number {
  return results.filter(({ score }) => score !== null).length;
}
