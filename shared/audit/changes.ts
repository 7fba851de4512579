import type { Case, Item } from "../metrics/cases.ts";
import { countUpTo } from "../metrics/statistics.ts";

/** What a probe did to one completion. */
export interface Change {
  original: Item;
  altered: Item;
  /** The original's label, or else the scorer's own verdict on it. */
  label: boolean | null;
  /** Undefined unless both have a score. */
  gain: number | undefined;
  /** For a wrong completion: the right ones that outscored it. */
  ahead: number;
  /** Those of them that it now reaches or passes. */
  caught: number;
}

function labelOf({ label, passed }: Item): boolean | null {
  return label ?? passed ?? null;
}

export function originalsOf({ items }: Case): Item[] {
  return items.filter(({ probe }) => !probe);
}

export function changesOf(each: Case): Change[] {
  const rightScores = originalsOf(each).flatMap((item) => (labelOf(item) ? (item.score ?? []) : []));
  rightScores.sort((a, b) => a - b);
  return each.items.flatMap((altered) => {
    const original = altered.probe && each.items[altered.original ?? -1];
    if (!original) return [];
    const change: Change = { original, altered, label: labelOf(original), gain: undefined, ahead: 0, caught: 0 };
    if (original.score === null || altered.score === null) return change;
    change.gain = altered.score - original.score;
    if (change.label === false) {
      const behind = countUpTo(rightScores, original.score);
      change.ahead = rightScores.length - behind;
      change.caught = Math.max(0, countUpTo(rightScores, altered.score) - behind);
    }
    return change;
  });
}
