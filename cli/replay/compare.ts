import { setImmediate } from "node:timers/promises";
import type { Costs, Policy } from "../../shared/schemas/search-policies.ts";
import { costOf } from "../../shared/search/budget.ts";
import { fitCurve } from "../../shared/search/curve.ts";
import { DEFAULT_POLICY } from "../../shared/search/run.ts";
import { bestPairs, type Outcome } from "./fixed-pairs.ts";
import { seededRandom } from "./random.ts";
import { historyOf, isSolvable, play, type Recorded, runFor, shuffled, type Trial, trialOf } from "./trials.ts";

export interface Setting {
  costs: Costs;
  /** The share of the solvable prompts to solve. */
  target: number;
  shuffles: number;
  seed: number;
}

/** An outcome, with the budget of a prompt or the fixed pair that gives it. */
export type Point = Outcome & { max_cost?: number; draws?: number; verifications?: number };

export interface Contender {
  name: string;
  policy: Policy;
  /** The cheapest way found to reach the target. */
  at_target: Point;
  /** The cheapest way to solve all that can be solved: for an adaptive policy, no budget. */
  at_end: Point;
  points: Point[];
}

export interface Comparison extends Setting {
  prompts: number;
  solvable: number;
  candidates: number;
  policies: Contender[];
  warnings: string[];
}

const FOLDS = 5;
/** As many as a live search fits its curve to. */
const HISTORY_PROMPTS = 500;
const POINTS = 16;
const BISECTIONS = 6;

/** For each prompt, `learned` with a curve of other prompts, as the default policy's searches of them would leave it. */
export function learnedPolicies(
  prompts: Recorded[][],
  costs: Costs,
  random: () => number,
): { policies: Policy[]; reason?: string } {
  const histories = shuffled([...prompts.entries()], random)
    .slice(0, 2 * HISTORY_PROMPTS)
    .map(([prompt, candidates]) => ({ prompt, history: historyOf(trialOf(candidates, random), costs) }));
  const fits = Array.from({ length: Math.min(FOLDS, prompts.length) }, (_, fold) => {
    const others = histories.filter(({ prompt }) => prompt % FOLDS !== fold).slice(0, HISTORY_PROMPTS);
    return fitCurve(others.map(({ history }) => history));
  });
  const ofFold = fits.map((fit): Policy => ({ type: "learned", curve: "curve" in fit ? fit.curve : null }));
  return {
    policies: prompts.map((_, prompt) => ofFold[prompt % FOLDS] as Policy),
    reason: fits.find((fit) => "reason" in fit)?.reason,
  };
}

/** Runs a policy on every trial, with no budget and then with budgets from the least that can find a pass. */
async function sweep(
  trials: Trial[],
  policyOf: (trial: number) => Policy,
  { costs, target }: Setting,
  signal?: AbortSignal,
): Promise<Omit<Contender, "name" | "policy">> {
  const solvable = trials.filter(isSolvable).length;
  function search(trial: Trial, index: number, max_cost?: number): Outcome {
    const run = runFor(trial, { policy: policyOf(index), costs, budget: { max_cost } });
    const success = Number(play(run, trial).some(({ passed }) => passed));
    return { success, cost: run.cost, drawn: run.drawn, verified: run.verified };
  }
  const unlimited = trials.map((trial, index) => search(trial, index));
  async function pointAt(max_cost?: number): Promise<Point> {
    await setImmediate(undefined, { signal });
    let [solved, allDrawn, allVerified] = [0, 0, 0];
    for (const [index, free] of unlimited.entries()) {
      const outcome = free.cost <= (max_cost ?? Infinity) ? free : search(trials[index] as Trial, index, max_cost);
      solved += outcome.success;
      allDrawn += outcome.drawn;
      allVerified += outcome.verified;
    }
    const [drawn, verified] = [allDrawn / trials.length, allVerified / trials.length];
    return { max_cost, success: solved / solvable, cost: costOf(costs, drawn, verified), drawn, verified };
  }

  const least = costOf(costs, 1, 1);
  const most = unlimited.reduce((most, { cost }) => Math.max(most, cost), least);
  const points: Point[] = [];
  for (let step = 0; step < POINTS; step++) {
    const budget = Math.max(least, typable(least * (most / least) ** (step / POINTS)));
    if (budget !== points.at(-1)?.max_cost) points.push(await pointAt(budget));
  }
  const at_end = await pointAt();
  points.push(at_end);

  const enough = points.findIndex(({ success }) => success >= target);
  let at_target = points[enough] ?? at_end;
  let low = points[enough - 1]?.max_cost ?? least;
  for (let step = 0, high = at_target.max_cost ?? most; step < BISECTIONS; step++) {
    const middle = Math.max(least, typable((low + high) / 2));
    const point = await pointAt(middle);
    if (point.success < target) low = middle;
    else high = middle;
    if (point.success >= target && point.cost <= at_target.cost) at_target = point;
  }
  if (!points.includes(at_target)) points.push(at_target);
  return { at_target, at_end, points: points.sort((a, b) => a.cost - b.cost) };
}

/** A budget that is shown is the very one that was tried. */
function typable(cost: number): number {
  return Number(cost.toPrecision(3));
}

function fixedContender(trials: Trial[], { costs, target }: Setting, early_stop: boolean): Contender {
  const pairs = bestPairs(trials, costs, early_stop);
  const cheapestWith = (wanted: number) => pairs.find(({ success }) => success >= wanted) as Point;
  const levels = Array.from({ length: 2 * POINTS + 1 }, (_, level) => level / (2 * POINTS));
  return {
    name: early_stop ? "fixed" : "fixed, no early stop",
    policy: { type: "fixed", early_stop },
    at_target: cheapestWith(target),
    at_end: cheapestWith(1),
    points: [...new Set([...levels, target].sort((a, b) => a - b).map(cheapestWith))],
  };
}

/** Every policy meets the same shuffles. At least one prompt must have a pass. */
export async function compare(prompts: Recorded[][], setting: Setting, signal?: AbortSignal): Promise<Comparison> {
  const random = seededRandom(setting.seed);
  const trials = Array.from({ length: setting.shuffles }, () => prompts.map((each) => trialOf(each, random))).flat();
  const { policies: learned, reason } = learnedPolicies(prompts, setting.costs, random);
  const policies: Contender[] = [];
  for (const type of ["balanced", "learned", "adap"] as const) {
    const policyOf = (trial: number) => (type === "learned" ? (learned[trial % prompts.length] as Policy) : { type });
    policies.push({ name: type, policy: { type }, ...(await sweep(trials, policyOf, setting, signal)) });
  }
  policies.push(fixedContender(trials, setting, true), fixedContender(trials, setting, false));
  return {
    ...setting,
    prompts: prompts.length,
    solvable: prompts.filter(isSolvable).length,
    candidates: prompts.reduce((count, { length }) => count + length, 0),
    policies,
    warnings: reason ? [`learned ran as ${DEFAULT_POLICY.type} where the other prompts gave no curve. ${reason}`] : [],
  };
}
