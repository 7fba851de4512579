import type { Choose } from "../schemas/search-policies.ts";
import { byRank, descending, type Pool, type Twins } from "./pool.ts";

const SHORTLIST = 3;

function byReward(a: Twins, b: Twins): number {
  return byRank(a.best, b.best);
}

function bySurprisal(a: Twins, b: Twins): number {
  return descending(-(a.logprob ?? Infinity), -(b.logprob ?? Infinity)) || byReward(a, b);
}

function chooseAmong(passes: Twins[], choose: Choose): Twins | undefined {
  if (choose === "reward") return passes.toSorted(byReward)[0];
  const shortlist = passes.toSorted(bySurprisal).slice(0, choose === "surprisal" ? 1 : SHORTLIST);
  return shortlist.sort((a, b) => descending(a.verifierScore, b.verifierScore))[0];
}

/** A pass; else the best with no verdict; else the best that failed. */
export function chooseBest({ passes, bestOpen }: Pool, choose: Choose): Twins | undefined {
  return passes.length > 0 ? chooseAmong(passes, choose) : bestOpen;
}
