import type { Costs } from "../../shared/schemas/search-policies.ts";
import type { Allocation } from "../../shared/search/allocation.ts";
import type { PromptHistory } from "../../shared/search/curve.ts";
import { DEFAULT_POLICY, type Draw, type Rules, Run, type Verdict } from "../../shared/search/run.ts";

export interface Recorded {
  score: number | null;
  /** Null where the record has no verdict, which plays as the verifier's error. */
  passed: boolean | null;
  /** The same for a prompt's candidates that have the same text. */
  twin?: number;
}

/** A prompt's candidates in the order in which they are drawn. */
export type Trial = (Draw & Recorded)[];

export function isSolvable(candidates: Recorded[]): boolean {
  return candidates.some(({ passed }) => passed);
}

export function shuffled<Item>(items: Item[], random: () => number): Item[] {
  const order = items.map((item) => ({ item, key: random() }));
  return order.sort((a, b) => a.key - b.key).map(({ item }) => item);
}

export function trialOf(candidates: Recorded[], random: () => number): Trial {
  const firsts = new Map<number, number>();
  return shuffled(candidates, random).map((candidate, index) => {
    if (candidate.twin === undefined) return candidate;
    const repeatOf = firsts.get(candidate.twin);
    if (repeatOf === undefined) firsts.set(candidate.twin, index);
    return repeatOf === undefined ? candidate : { ...candidate, repeatOf };
  });
}

export function runFor(trial: Trial, rules: Pick<Rules, "policy" | "costs" | "budget">): Run {
  const { policy, costs, budget } = rules;
  return new Run({ policy, costs, budget, supply: trial.length, parallel: 1, passes: 1, choose: "reward" });
}

function verdictsOf(trial: Trial, indexes: number[]): Verdict[] {
  return indexes.map((index) => ({ index, passed: trial[index]?.passed ?? null }));
}

/** Answers a run's moves from the record until it ends. Returns the verdicts that it asked for. */
export function play(run: Run, trial: Trial): Verdict[] {
  const asked: Verdict[] = [];
  for (let move = run.next(); move.type !== "end"; move = run.next()) {
    if (move.type === "draw") run.addDraws(trial.slice(run.drawn, run.drawn + move.count));
    else {
      const verdicts = verdictsOf(trial, move.indexes);
      run.addVerdicts(verdicts);
      asked.push(...verdicts);
    }
  }
  return asked;
}

/** The same for one budget over all. `runs` are the allocation's. */
export function playAll(allocation: Allocation, runs: Run[], trials: Trial[], width: number): void {
  for (let moves = allocation.next(width); Array.isArray(moves); moves = allocation.next(width)) {
    for (const { prompt, move } of moves) {
      const [trial, drawn] = [trials[prompt] ?? [], runs[prompt]?.drawn ?? 0];
      if (move.type === "draw") allocation.addDraws(prompt, trial.slice(drawn, drawn + move.count));
      else allocation.addVerdicts(prompt, verdictsOf(trial, move.indexes));
    }
  }
}

/** What an account would know of a prompt after the default policy's search of it. */
export function historyOf(trial: Trial, costs: Costs): PromptHistory {
  const run = runFor(trial, { policy: DEFAULT_POLICY, costs, budget: {} });
  const verdicts = play(run, trial).flatMap(({ index, passed }): PromptHistory["verdicts"] => {
    const score = trial[index]?.score ?? null;
    return score === null || passed === null ? [] : [[score, passed]];
  });
  const scores = trial.slice(0, run.drawn).flatMap(({ score }) => score ?? []);
  const mean = scores.reduce((total, score) => total + score, 0) / scores.length;
  return { scores: scores.length, squares: scores.reduce((total, score) => total + (score - mean) ** 2, 0), verdicts };
}
