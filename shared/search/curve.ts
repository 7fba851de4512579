import { sigmoid } from "../arithmetic.ts";
import type { Curve } from "../schemas/search-policies.ts";

export interface PromptHistory {
  /** How many candidates had a score. */
  scores: number;
  /** The sum of their squared deviations from the prompt's mean score. */
  squares: number;
  verdicts: [score: number, passed: boolean][];
}

type Verdicts = PromptHistory["verdicts"];
type Fit = Omit<Curve, "spread">;

const LEAST_VERDICTS = 20;
const LEAST_OF_EACH = 3;
/** The precision of a Gaussian prior on the standardised slope. It keeps a perfect ranker's slope finite. */
const RIDGE = 0.01;
const NEWTON_STEPS = 50;
/** The newest prompts are tested against the rest in windows of these sizes. */
const WINDOWS = [10, 40];
/** A window contradicts the rest when its own curve explains its verdicts better by this much log-likelihood. */
const STALE_EVIDENCE = 10;
/** No one prompt says more than this, as the verdicts of a prompt that is harder than it looks fail together. */
const MOST_EVIDENCE_OF_PROMPT = 2;

function sum<Item>(items: Item[], termOf: (item: Item) => number): number {
  return items.reduce((total, item) => total + termOf(item), 0);
}

function logLikelihood(verdicts: Verdicts, { intercept, slope }: Fit): number {
  return sum(verdicts, ([score, passed]) => {
    const against = (passed ? -1 : 1) * (intercept + slope * score);
    return -Math.max(against, 0) - Math.log1p(Math.exp(-Math.abs(against)));
  });
}

/** Logistic regression by Newton's method, with a slope of at least 0. */
function regress(verdicts: Verdicts): Fit {
  const rate = (sum(verdicts, ([, passed]) => Number(passed)) + 0.5) / (verdicts.length + 1);
  const flat = { intercept: Math.log(rate / (1 - rate)), slope: 0 };
  const mean = sum(verdicts, ([score]) => score) / verdicts.length;
  const scale = Math.sqrt(sum(verdicts, ([score]) => (score - mean) ** 2) / verdicts.length);
  if (!(scale > 1e-12 * Math.abs(mean)) || verdicts.every(([, passed]) => passed === verdicts[0]?.[1])) return flat;
  const points: Verdicts = verdicts.map(([score, passed]) => [(score - mean) / scale, passed]);
  const merit = (a: number, b: number) => logLikelihood(points, { intercept: a, slope: b }) - (RIDGE * b * b) / 2;
  let [a, b] = [flat.intercept, 0];
  for (let step = 0; step < NEWTON_STEPS; step++) {
    let [ga, gb, haa, hab, hbb] = [0, -RIDGE * b, 0, 0, RIDGE];
    for (const [x, passed] of points) {
      const chance = sigmoid(a + b * x);
      const [miss, weight] = [Number(passed) - chance, chance * (1 - chance)];
      ga += miss;
      gb += miss * x;
      haa += weight;
      hab += weight * x;
      hbb += weight * x * x;
    }
    const determinant = haa * hbb - hab * hab;
    const [da, db] = [(hbb * ga - hab * gb) / determinant, (haa * gb - hab * ga) / determinant];
    if (!(ga * da + gb * db > 1e-9)) break;
    const before = merit(a, b);
    let length = 1;
    while (length > 1e-6 && merit(a + length * da, b + length * db) < before) length /= 2;
    a += length * da;
    b += length * db;
  }
  return b > 0 ? { intercept: a - (b * mean) / scale, slope: b / scale } : flat;
}

function verdictsOf(prompts: PromptHistory[]): Verdicts {
  return prompts.flatMap(({ verdicts }) => verdicts);
}

function isEnough(verdicts: Verdicts): boolean {
  const passes = sum(verdicts, ([, passed]) => Number(passed));
  return verdicts.length >= LEAST_VERDICTS && Math.min(passes, verdicts.length - passes) >= LEAST_OF_EACH;
}

/** How much better one fit explains the prompts' verdicts than another. */
function evidenceOf(prompts: PromptHistory[], better: Fit, worse: Fit): number {
  return sum(prompts, ({ verdicts }) => {
    const gain = logLikelihood(verdicts, better) - logLikelihood(verdicts, worse);
    return Math.max(-MOST_EVIDENCE_OF_PROMPT, Math.min(MOST_EVIDENCE_OF_PROMPT, gain));
  });
}

function contradicts(newest: PromptHistory[], rest: PromptHistory[], joint: Fit): boolean {
  if (rest.length < newest.length || !isEnough(verdictsOf(rest))) return false;
  const [own, old] = [regress(verdictsOf(newest)), regress(verdictsOf(rest))];
  // A short history can have a poor curve of its own, so one curve for all must fail too.
  const ofChange = evidenceOf(newest, own, joint) + evidenceOf(rest, old, joint);
  return Math.min(ofChange, evidenceOf(newest, own, old)) > STALE_EVIDENCE;
}

/** The curve of earlier searches with one ranker and verifier, or why there is none to trust. */
export function fitCurve(newestFirst: PromptHistory[]): { curve: Curve } | { reason: string } {
  const judged = newestFirst.filter(({ verdicts }) => verdicts.length > 0);
  const verdicts = verdictsOf(judged);
  if (!isEnough(verdicts)) {
    const passes = sum(verdicts, ([, passed]) => Number(passed));
    return {
      reason:
        `There are too few earlier verdicts to fit a curve: ${verdicts.length}, of which ${passes} passed. ` +
        `It takes ${LEAST_VERDICTS}, with ${LEAST_OF_EACH} passes and ${LEAST_OF_EACH} failures.`,
    };
  }
  const fit = regress(verdicts);
  const window = WINDOWS.find((size) => contradicts(judged.slice(0, size), judged.slice(size), fit));
  if (window)
    return { reason: `The curve is stale: the verdicts of the newest ${window} prompts contradict the rest.` };
  const freedom = sum(newestFirst, ({ scores }) => Math.max(0, scores - 1));
  const spread = freedom > 0 ? Math.sqrt(sum(newestFirst, ({ squares }) => squares) / freedom) : 0;
  const curve = { ...fit, spread };
  if (!Object.values(curve).every(Number.isFinite))
    return { reason: "The earlier scores are too large to fit a curve." };
  return { curve };
}
