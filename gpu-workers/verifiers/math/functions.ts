import {
  abs,
  add,
  bitsOf,
  type Complex,
  conjugate,
  DEGREE,
  divide,
  exp,
  fromReal,
  I,
  isReal,
  ln,
  multiply,
  negate,
  ONE,
  PI,
  power,
  ratio,
  subtract,
} from "./complex.ts";
import * as real from "./real.ts";

type Unary = (z: Complex) => Complex;
type Binary = (a: Complex, b: Complex) => Complex;

const MAX_FACTORS = 10_000n;
const HALF = ratio(1, 2);

function wholeOf(z: Complex): bigint {
  const value = isReal(z) ? real.asWhole(z.re) : undefined;
  if (value === undefined) throw new real.NoValue();
  return value;
}

function requireFactors(count: bigint): void {
  if (count < 0n) throw new real.NoValue();
  if (count > MAX_FACTORS) throw new real.PastLimit("it has a factorial or a binomial of more than 10,000 factors");
}

function factorial(n: bigint, step: bigint): Complex {
  requireFactors(n);
  let product = 1n;
  for (let factor = n; factor > 1n; factor -= step) product *= factor;
  return ratio(product);
}

function binomial(top: Complex, bottom: Complex): Complex {
  const chosen = wholeOf(bottom);
  const { n, d, isExact } = top.re;
  if (!isReal(top)) throw new real.NoValue();
  const count = d === 1n && n >= chosen && n - chosen < chosen ? n - chosen : chosen;
  requireFactors(count);
  real.requireFit(Number(count) * bitsOf(top));
  let product = 1n;
  for (let index = 0n; index < count; index++) product *= n - index * d;
  return fromReal(real.fraction(product, d ** count * factorial(count, 1n).re.n, isExact));
}

const sqrt: Unary = (z) => power(z, HALF);
const inverse: Unary = (z) => divide(ONE, z);
const floor: Unary = (z) => ({ re: real.floor(z.re), im: real.floor(z.im) });
const log: Binary = (z, base) => divide(ln(z), ln(base));
const sinh: Unary = (z) => multiply(subtract(exp(z), exp(negate(z))), HALF);
const cosh: Unary = (z) => multiply(add(exp(z), exp(negate(z))), HALF);
const sin: Unary = (z) => (isReal(z) ? fromReal(exp(multiply(I, z)).im) : divide(sinh(multiply(I, z)), I));
const cos: Unary = (z) => (isReal(z) ? fromReal(exp(multiply(I, z)).re) : cosh(multiply(I, z)));
const arcsin: Unary = (z) => divide(ln(add(multiply(I, z), sqrt(subtract(ONE, multiply(z, z))))), I);
const arctan: Unary = (z) => multiply(ln(divide(add(I, z), subtract(I, z))), multiply(I, HALF));
const fromRightAngle: Unary = (z) => subtract(multiply(PI, HALF), z);

/** By their names in MathJSON. */
export const UNARY = new Map<string, Unary>(
  Object.entries<Unary>({
    Delimiter: (z) => z,
    Negate: negate,
    Abs: abs,
    Conjugate: conjugate,
    Sqrt: sqrt,
    Exp: exp,
    Ln: ln,
    Log: (z) => log(z, ratio(10)),
    Lb: (z) => log(z, ratio(2)),
    Floor: floor,
    Ceil: (z) => negate(floor(negate(z))),
    Factorial: (z) => factorial(wholeOf(z), 1n),
    Factorial2: (z) => factorial(wholeOf(z), 2n),
    Degrees: (z) => multiply(z, DEGREE),
    Sin: sin,
    Cos: cos,
    Tan: (z) => divide(sin(z), cos(z)),
    Cot: (z) => divide(cos(z), sin(z)),
    Sec: (z) => inverse(cos(z)),
    Csc: (z) => inverse(sin(z)),
    Sinh: sinh,
    Cosh: cosh,
    Tanh: (z) => divide(sinh(z), cosh(z)),
    Arcsin: arcsin,
    Arccos: (z) => fromRightAngle(arcsin(z)),
    Arctan: arctan,
    Arccot: (z) => fromRightAngle(arctan(z)),
  }),
);

/** With more than two operands, each is applied from the left. */
export const BINARY = new Map<string, Binary>(
  Object.entries<Binary>({
    Add: add,
    Subtract: subtract,
    Multiply: multiply,
    InvisibleOperator: multiply,
    Divide: divide,
    Power: power,
    Root: (z, degree) => power(z, inverse(degree)),
    Log: log,
    Binomial: binomial,
    Max: (a, b) => (subtract(a, b).re.n > 0n ? a : b),
    Min: (a, b) => (subtract(a, b).re.n < 0n ? a : b),
    GCD: (a, b) => ratio(real.gcd(wholeOf(a), wholeOf(b))),
  }),
);
