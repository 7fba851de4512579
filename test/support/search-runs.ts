import { type Draw, type Move, type Rules, Run, type Verdict } from "../../shared/search/run.ts";

export function newRun(rules: Partial<Rules> = {}) {
  return new Run({
    policy: { type: "balanced" },
    costs: { draw: 1, verify: 10 },
    budget: {},
    supply: Infinity,
    parallel: 1,
    passes: 1,
    choose: "reward",
    ...rules,
  });
}

export interface World {
  /** By default each candidate scores less than the one before. */
  draw?(index: number): Draw;
  /** `call` counts from 1. By default all fail. */
  verdict?(index: number, call: number): Omit<Verdict, "index"> | boolean;
}

/** Plays a run to its end. A move is told as the count drawn, or as the list of those verified. */
export function finish(run: Run, { draw = (index) => ({ score: -index }), verdict = () => false }: World = {}) {
  const moves: (number | number[])[] = [];
  const answer = (move: Move) => {
    if (move.type === "draw") return run.addDraws(Array.from({ length: move.count }, (_, at) => draw(run.drawn + at)));
    const verdicts = move.indexes.map((index, at) => ({ index, given: verdict(index, run.verified + at + 1) }));
    run.addVerdicts(
      verdicts.map(({ index, given }) => ({ index, ...(typeof given === "boolean" ? { passed: given } : given) })),
    );
  };
  for (let move = run.next(); ; move = run.next()) {
    if (move.type === "end") return { moves, end: move, best: run.best(), cost: run.cost };
    moves.push(move.type === "draw" ? move.count : move.indexes);
    answer(move);
  }
}

/** The same over given candidates. */
export function finishOn(draws: Draw[], rules: Partial<Rules>, verdict?: World["verdict"]) {
  return finish(newRun({ supply: draws.length, ...rules }), { draw: (index) => draws[index] as Draw, verdict });
}

export function scored(...scores: (number | null)[]): Draw[] {
  return scores.map((score) => ({ score }));
}
