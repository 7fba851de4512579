import { sigmoid } from "../arithmetic.ts";
import { greatest } from "./budget.ts";
import { byRank, type Candidate } from "./pool.ts";

export interface Tally {
  best: Candidate;
  votes: number;
  /** The sum of the scores read as probabilities, and read as logits. */
  plain: number;
  squashed: number;
}

type Weight = "votes" | "plain" | "squashed";

/** The chance that an answer seen `ahead` times is truly commoner than one seen `behind` times, from a flat prior. */
export function chanceOfLead(ahead: number, behind: number): number {
  const trials = ahead + behind + 1;
  let [logTerm, tail] = [-trials * Math.LN2, 0];
  for (let count = 0; count <= behind; count++) {
    tail += Math.exp(logTerm);
    logTerm += Math.log((trials - count) / (count + 1));
  }
  return 1 - tail;
}

/** Counts equivalent answers. No vote weighs more than 1, which bounds what the draws to come can change. */
export class Vote {
  readonly #tallies = new Map<number, Tally>();
  #areProbabilities = true;
  readonly #isWeighted: boolean;
  readonly #confidence: number;

  constructor(isWeighted: boolean, confidence: number) {
    this.#isWeighted = isWeighted;
    this.#confidence = confidence;
  }

  add(candidate: Candidate): void {
    const { index, score, answer, repeatOf } = candidate;
    if (score !== null && (score < 0 || score > 1)) this.#areProbabilities = false;
    if (answer === null) return;
    const key = answer ?? repeatOf ?? index;
    const tally = this.#tallies.get(key) ?? { best: candidate, votes: 0, plain: 0, squashed: 0 };
    this.#tallies.set(key, tally);
    if (byRank(candidate, tally.best) < 0) tally.best = candidate;
    tally.votes++;
    tally.plain += score ?? 0;
    tally.squashed += score === null ? 0 : sigmoid(score);
  }

  leader(): Tally | undefined {
    const weight = this.#weight;
    let leader: Tally | undefined;
    for (const tally of this.#tallies.values()) {
      if (!leader || (leader[weight] - tally[weight] || byRank(tally.best, leader.best)) < 0) leader = tally;
    }
    return leader;
  }

  /** The fewest of the `left` draws that could make the leader safe: 0 if it is. */
  drawsToSafety(left: number): number {
    const leader = this.leader();
    const standing = (weight: Weight) => {
      let behind = 0;
      for (const tally of this.#tallies.values()) if (tally !== leader) behind = Math.max(behind, tally[weight]);
      return { ahead: leader?.[weight] ?? 0, behind };
    };
    const now = standing(this.#weight);
    // One score outside 0 to 1 would turn them all into logits, so certainty must hold on that reading too.
    const readings = this.#weight === "plain" ? [now, standing("squashed")] : [now];
    const lead = Math.min(...readings.map(({ ahead, behind }) => ahead - behind));
    const isSafe = (more: number) =>
      lead + more > left - more ||
      (this.#confidence < 1 && chanceOfLead(Math.floor(now.ahead + more), Math.ceil(now.behind)) >= this.#confidence);
    return greatest(left, (count) => !isSafe(count - 1));
  }

  get #weight(): Weight {
    if (!this.#isWeighted) return "votes";
    return this.#areProbabilities ? "plain" : "squashed";
  }
}
