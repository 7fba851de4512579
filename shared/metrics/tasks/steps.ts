import { RequestError } from "../../errors.ts";
import { formatCount } from "../../limits.ts";
import type { MetricsOf, Outcome } from "../../schemas/metrics.ts";
import { areProbabilities, cutsOf, rising } from "../bins.ts";
import type { Bootstrap, Statistic } from "../bootstrap.ts";
import type { Item } from "../cases.ts";
import { averageOf, type Tail, tailOf } from "../statistics.ts";
import { bySubset, countOutcomes, itemsOf, markOf, type PlacedItem, type TaskDefinition } from "../task.ts";

type StepFigures = Omit<MetricsOf<"steps">["sweep"][number], "threshold">;
type StepStatistics = Record<keyof StepFigures, Statistic>;
type Solution = PlacedItem & { wrongSteps: number[] };

const PROBABILITY_SWEEP = Array.from({ length: 19 }, (_, place) => (place + 1) / 20);

/** Undefined where a step has no score of its own, or where the scorer cut the solution into other steps. */
function scoresOf({ score, steps, stepCount }: Item): number[] | undefined {
  return score !== null && steps && steps.length === (stepCount ?? steps.length) ? steps : undefined;
}

function outcomeOf(item: Item, threshold: number): Outcome {
  if (!item.wrongSteps) return "unlabelled";
  const called = scoresOf(item)?.findIndex((score) => score < threshold);
  if (called === undefined) return "unscored";
  if (item.wrongSteps.length === 0) return called === -1 ? "right" : "false_alarm";
  if (called === -1) return "missed";
  return called === Math.min(...item.wrongSteps) ? "right" : "misplaced";
}

/** Each list holds a value that, at or above a threshold, lets something through. What is unscored is always wrong. */
function valuesOf(solutions: Solution[]) {
  const list = (): { unit: number; value: number }[] => [];
  const lists = { clean: list(), beforeFault: list(), throughFault: list(), valid: list(), wrong: list() };
  for (const solution of solutions) {
    const { unit, wrongSteps, isFirstWrongOnly } = solution;
    const scores = scoresOf(solution);
    const first = Math.min(...wrongSteps);
    const leastBefore = (end: number): number => (scores ? Math.min(...scores.slice(0, end)) : -Infinity);
    if (wrongSteps.length === 0) lists.clean.push({ unit, value: leastBefore(Infinity) });
    else {
      lists.beforeFault.push({ unit, value: leastBefore(first) });
      lists.throughFault.push({ unit, value: leastBefore(first + 1) });
    }
    // Text that was not scored was never cut into steps, but it has at least those that its label shows.
    const count = solution.stepCount ?? scores?.length ?? Math.max(0, ...wrongSteps) + 1;
    const wrong = new Set(wrongSteps);
    for (let step = 0; step < count && !(isFirstWrongOnly && step > first); step++) {
      if (wrong.has(step)) lists.wrong.push({ unit, value: scores?.[step] ?? Infinity });
      else lists.valid.push({ unit, value: scores?.[step] ?? -Infinity });
    }
  }
  return lists;
}

/** For each threshold. */
function statisticsOf(bootstrap: Bootstrap, solutions: Solution[], thresholds: number[]): StepStatistics[] {
  const lists = valuesOf(solutions);
  const tail = (name: keyof typeof lists): Tail => tailOf(bootstrap, lists[name], thresholds);
  const [clean, before, through] = [tail("clean"), tail("beforeFault"), tail("throughFault")];
  const [valid, wrong] = [tail("valid"), tail("wrong")];
  const hasWrongSteps = lists.wrong.length > 0;
  return thresholds.map((_, at) => {
    const faulty_accuracy = (): number => (before.from(at) - through.from(at)) / before.count();
    const clean_accuracy = (): number => clean.from(at) / clean.count();
    const mistakes = (): number => valid.count() - valid.from(at) + wrong.from(at);
    const f1Of = (hits: number): number => (2 * hits) / (2 * hits + mistakes());
    const valid_f1 = (): number => f1Of(valid.from(at));
    const wrong_f1 = (): number => (hasWrongSteps ? f1Of(wrong.count() - wrong.from(at)) : Number.NaN);
    return {
      f1: () => harmonicMean(faulty_accuracy(), clean_accuracy()),
      ...{ faulty_accuracy, clean_accuracy },
      // PRMBench does the same for its category that has no wrong steps.
      prm_score: () => (hasWrongSteps ? (valid_f1() + wrong_f1()) / 2 : valid_f1()),
      ...{ valid_f1, wrong_f1 },
    };
  });
}

function harmonicMean(a: number, b: number): number {
  return a + b === 0 ? 0 : (2 * a * b) / (a + b);
}

function figuresOf(bootstrap: Bootstrap, statistics: StepStatistics): StepFigures {
  const entries = Object.entries(statistics).map(([name, statistic]) => [name, bootstrap.optional(statistic)]);
  return Object.fromEntries(entries);
}

function refuseUnfit(solutions: Solution[]): void {
  if (solutions.length === 0) {
    const message = 'The task steps needs each solution\'s wrong steps. Name their column with the option "labels".';
    throw new RequestError("invalid_request", message);
  }
  if (solutions.some(({ score }) => score !== null) && !solutions.some(({ steps }) => steps)) {
    const message = 'The task steps needs a score for each step. Use a process reward model, or a recipe with "steps".';
    throw new RequestError("invalid_request", message);
  }
}

export const steps: TaskDefinition<"steps"> = {
  measure(cases, options, context) {
    const { bootstrap, warn } = context;
    const solutions = itemsOf(cases).filter((item): item is Solution => item.wrongSteps !== undefined);
    refuseUnfit(solutions);
    const miscounted = solutions.filter((solution) => solution.score !== null && !scoresOf(solution));
    if (miscounted[0]) {
      const where = `${formatCount(miscounted.length)}, the first in row ${miscounted[0].row}`;
      warn(`Solutions without one score for each step: ${where}. They count as unscored.`);
    }
    const scores = solutions.flatMap((solution) => scoresOf(solution) ?? []);
    const isProbability = areProbabilities(scores);
    const threshold = options.threshold ?? (isProbability ? 0.5 : 0);
    const thresholds = rising([threshold, ...(isProbability ? PROBABILITY_SWEEP : cutsOf(scores, 20))]);
    const sweep = statisticsOf(bootstrap, solutions, thresholds).map((statistics, place) => ({
      threshold: thresholds[place] as number,
      ...figuresOf(bootstrap, statistics),
    }));
    const ofSubsets: { statistic: Statistic }[] = [];
    const subsets = bySubset(solutions, context, (members) => {
      const [statistics] = statisticsOf(bootstrap, members, [threshold]) as [StepStatistics];
      ofSubsets.push({ statistic: statistics.f1 });
      return figuresOf(bootstrap, statistics);
    });
    const mean_f1 = bootstrap.optional(averageOf(ofSubsets));
    bootstrap.resample();
    const merits = sweep.map(({ f1, prm_score }) => (f1 ?? prm_score)?.value ?? Number.NaN);
    const outcomes = solutions.map((solution) => outcomeOf(solution, threshold));
    return {
      ...(sweep[thresholds.indexOf(threshold)] as (typeof sweep)[number]),
      mean_f1,
      outcomes: countOutcomes(["right", "missed", "misplaced", "false_alarm", "unscored"], outcomes),
      ...{ subsets, sweep, best_threshold: thresholds[merits.indexOf(Math.max(...merits))] ?? null },
    };
  },

  unlabelled: ({ items }) => items.filter(({ wrongSteps }) => !wrongSteps),

  isScored: (item) => scoresOf(item) !== undefined,

  marks: ({ items }, { threshold }) => items.map((item) => markOf(item, outcomeOf(item, threshold))),
};
