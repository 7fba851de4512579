import { LatexSyntax, type MathJsonExpression } from "@cortex-js/compute-engine/latex-syntax";
import { withPlainBrackets } from "./brackets.ts";
import { add, bitsOf, type Complex, complexKey, divide, exp, fromReal, I, isReal, ONE, PI } from "./complex.ts";
import { BINARY, UNARY } from "./functions.ts";
import { POINT_COUNT, pointsOf } from "./points.ts";
import { bitLength, fromDecimal, MAX_BITS, NoValue, PastLimit, requireFit } from "./real.ts";

export interface Sample {
  value: Complex;
  /** Whether every step to it was real. */
  staysReal: boolean;
}

/** An expression's value at each sample point, where it has one. A constant has a single sample. */
export type Samples = (Sample | undefined)[];

const shorterTermBits = ({ re }: Complex): number => (re.isExact ? Math.min(bitLength(re.n), bitLength(re.d)) : 0);

/** The work that the expressions of one answer may still take. Counting it, unlike timing it, is repeatable. */
export class Budget {
  #left = 32 * MAX_BITS;

  get isSpent(): boolean {
    return this.#left < 0;
  }

  /** Bringing a fraction to lowest terms takes time that grows with the square of its shorter term. */
  spend(value: Complex): void {
    this.#left -= bitsOf(value) + shorterTermBits(value) ** 2 / 2000;
    if (this.isSpent) throw new PastLimit("it has too many large numbers");
  }
}

const LEAST_POINTS = 3;
/** Past this a point is left out, so that `x^{2024}` is compared at whole numbers alone. */
const MAX_SAMPLED_TERM_BITS = 2048;
const E = exp(ONE);
const CONSTANTS = new Map(Object.entries({ Pi: PI, e: E, ExponentialE: E, i: I, ImaginaryUnit: I }));
const syntax = new LatexSyntax({ parseNumbers: "decimal" });

class UnknownNotation extends Error {}

type Formula = (point: number, note: (value: Complex) => Complex) => Complex;

function operandsOf(node: MathJsonExpression | undefined, head: string): MathJsonExpression[] | undefined {
  return Array.isArray(node) && node[0] === head ? (node.slice(1) as MathJsonExpression[]) : undefined;
}

/** Repairs what the parser reads literally: `\sin^{-1}` is no power, and `f(x)` no product. */
function reread(head: string, operands: MathJsonExpression[]): [string, MathJsonExpression[]] {
  const [first, second] = operands;
  if (head === "Power" && operandsOf(second, "Negate")?.[0] === 1 && Array.isArray(first))
    if (/^(Sin|Cos|Tan|Cot)$/.test(first[0]))
      return [`Arc${first[0].toLowerCase()}`, operandsOf(first, first[0]) ?? []];
  if (head !== "InvisibleOperator") return [head, operands];
  const factors: MathJsonExpression[] = [];
  for (const operand of operands) {
    const last = factors.at(-1);
    if ((last === "f" || last === "g") && operandsOf(operand, "Delimiter"))
      factors[factors.length - 1] = ["Call", last, operand];
    else factors.push(operand);
  }
  return factors.length === 1 ? ["Delimiter", factors] : [head, factors];
}

function compile(node: MathJsonExpression, variables: Map<string, Complex[]>): Formula {
  if (typeof node === "number" || (typeof node === "object" && "num" in node)) {
    const value = fromDecimal(typeof node === "number" ? `${node}` : node.num);
    if (!value) throw new UnknownNotation();
    return (_, note) => note(fromReal(value));
  }
  if (typeof node === "string" || operandsOf(node, "Subscript")) {
    const name = typeof node === "string" ? node : JSON.stringify(node);
    if (/Infinity|^'|^Nothing$/.test(name)) throw new UnknownNotation();
    const constant = CONSTANTS.get(name);
    if (constant) return (_, note) => note(constant);
    const points = variables.get(name) ?? pointsOf(name);
    variables.set(name, points);
    return (point) => points[point] as Complex;
  }
  if (!Array.isArray(node)) throw new UnknownNotation();
  const [head, operands] = reread(node[0], node.slice(1));
  const [first, ...rest] = operands.map((operand) => compile(operand, variables));
  const unary = rest.length === 0 && UNARY.get(head);
  if (first && unary) return (point, note) => note(unary(first(point, note)));
  // An unknown function stands in as one with no symmetry that an answer could rely on.
  const binary = head === "Call" ? (f: Complex, x: Complex) => divide(f, add(add(f, x), E)) : BINARY.get(head);
  if (!first || !binary || rest.length === 0) throw new UnknownNotation();
  return (point, note) => rest.reduce((value, next) => note(binary(value, next(point, note))), first(point, note));
}

function sample(formula: Formula, points: number, budget: Budget): Samples | undefined {
  let limit: PastLimit | undefined;
  const samples = Array.from({ length: points }, (_, point) => {
    let staysReal = true;
    const note = (value: Complex): Complex => {
      if (points > 1 && shorterTermBits(value) > MAX_SAMPLED_TERM_BITS) throw new PastLimit("its degree is too high");
      budget.spend(value);
      requireFit(bitsOf(value));
      staysReal &&= isReal(value);
      return value;
    };
    try {
      return { value: formula(point, note), staysReal };
    } catch (error) {
      // `2^{2^n}` is too large at some points only.
      if (error instanceof PastLimit && !budget.isSpent) limit = error;
      else if (!(error instanceof NoValue)) throw error;
      return undefined;
    }
  });
  if (samples.filter(Boolean).length >= Math.min(points, LEAST_POINTS)) return samples;
  if (limit) throw limit;
  return undefined;
}

function parse(latex: string): MathJsonExpression | null {
  // The parser would join `2 3` into 23.
  const paired = /\d \d/.test(latex) ? undefined : withPlainBrackets(latex);
  if (paired === undefined) return null;
  // And it would read `2(3)` after a point as repeating digits, and `2e + 1` as 20.
  const prepared = paired.replace(/(?<=\d) ?(?=\((?!\d+\)$)|e(?!-?\d|\+\d\d))|(?<=\d) (?=e)/g, "\\cdot ");
  try {
    return syntax.parse(prepared);
  } catch {
    return null;
  }
}

/** Undefined for what is no expression, or has no value. */
export function samplesOf(latex: string, budget: Budget): Samples | undefined {
  const plain = fromDecimal(latex);
  if (plain) return [{ value: fromReal(plain), staysReal: true }];
  const tree = parse(latex);
  if (tree === null) return undefined;
  try {
    const variables = new Map<string, Complex[]>();
    const formula = compile(tree, variables);
    return sample(formula, variables.size > 0 ? POINT_COUNT : 1, budget);
  } catch (error) {
    if (error instanceof UnknownNotation) return undefined;
    throw error;
  }
}

export const constantOf = (samples: Samples): Complex | undefined =>
  samples.length === 1 ? samples[0]?.value : undefined;

export const mapSamples = (samples: Samples, change: (value: Complex) => Complex): Samples =>
  samples.map((each) => each && { ...each, value: change(each.value) });

/** The pairs of values by which to compare: where the reference is real, unless it hardly ever is. */
export function pairedValues(reference: Samples, answer: Samples): [Complex, Complex][] | undefined {
  const points = Math.max(reference.length, answer.length);
  const least = Math.min(points, LEAST_POINTS);
  const both = Array.from({ length: points }, (_, point) => point).flatMap((point) => {
    const [expected, given] = [reference[point % reference.length], answer[point % answer.length]];
    return expected && given ? [{ expected, given }] : [];
  });
  const real = both.filter(({ expected }) => expected.staysReal);
  if (both.length < least) return undefined;
  return (real.length >= least ? real : both).map(({ expected, given }) => [expected.value, given.value]);
}

export function areSameSamples(reference: Samples, answer: Samples): boolean {
  return pairedValues(reference, answer)?.every(([a, b]) => complexKey(a) === complexKey(b)) ?? false;
}

export function samplesKey(samples: Samples): string {
  const keys = samples.map((each) => (each ? complexKey(each.value) : "?"));
  return new Set(keys).size === 1 ? `${keys[0]}` : keys.join(" ");
}
