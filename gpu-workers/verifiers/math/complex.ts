import * as real from "./real.ts";
import { NoValue, type Real } from "./real.ts";
import * as series from "./series.ts";

export interface Complex {
  re: Real;
  im: Real;
}

export const fromReal = (re: Real): Complex => ({ re, im: real.ZERO });
export const ratio = (n: bigint | number, d: bigint | number = 1n): Complex =>
  fromReal(real.fraction(BigInt(n), BigInt(d)));

export const ONE = ratio(1);
export const I: Complex = { re: real.ZERO, im: real.ONE };
export const PI = fromReal(series.PI);
export const DEGREE = fromReal(real.divide(series.PI, real.whole(180)));
/** Roots of a higher degree are not tried for an exact value. */
const MAX_EXACT_ROOT = 12n;

export const isReal = (z: Complex): boolean => z.im.n === 0n;
export const isZero = (z: Complex): boolean => z.re.n === 0n && isReal(z);
export const bitsOf = (z: Complex): number => Math.max(real.bitsOf(z.re), real.bitsOf(z.im));
export const complexKey = (z: Complex): string => real.realKey(z.re) + (isReal(z) ? "" : `i${real.realKey(z.im)}`);

export const add = (a: Complex, b: Complex): Complex => ({ re: real.add(a.re, b.re), im: real.add(a.im, b.im) });
export const negate = (z: Complex): Complex => ({ re: real.negate(z.re), im: real.negate(z.im) });
export const subtract = (a: Complex, b: Complex): Complex => add(a, negate(b));
export const conjugate = (z: Complex): Complex => ({ re: z.re, im: real.negate(z.im) });

export function multiply(a: Complex, b: Complex): Complex {
  if (isReal(b)) return { re: real.multiply(a.re, b.re), im: real.multiply(a.im, b.re) };
  return {
    re: real.add(real.multiply(a.re, b.re), real.negate(real.multiply(a.im, b.im))),
    im: real.add(real.multiply(a.re, b.im), real.multiply(a.im, b.re)),
  };
}

const norm = (z: Complex): Real => multiply(z, conjugate(z)).re;

export function divide(a: Complex, b: Complex): Complex {
  if (!isReal(b)) return divide(multiply(a, conjugate(b)), fromReal(norm(b)));
  return { re: real.divide(a.re, b.re), im: real.divide(a.im, b.re) };
}

export function abs(z: Complex): Complex {
  if (isReal(z)) return z.re.n < 0n ? negate(z) : z;
  return fromReal(series.root(norm(z), 2n));
}

export function exp(z: Complex): Complex {
  const size = fromReal(series.exp(z.re));
  if (isReal(z)) return size;
  const [re, im] = series.cosineAndSine(z.im);
  return multiply({ re, im }, size);
}

export const ln = (z: Complex): Complex => ({ re: series.ln(abs(z).re), im: series.angleOf(z.re, z.im) });

function wholePower(base: Complex, exponent: bigint): Complex {
  if (exponent < 0n) return divide(ONE, wholePower(base, -exponent));
  if (isReal(base) && base.re.isExact) {
    real.requireFit((bitsOf(base) - 1) * Number(exponent));
    return fromReal({ n: base.re.n ** exponent, d: base.re.d ** exponent, isExact: true });
  }
  let result = ONE;
  for (const bit of exponent.toString(2)) {
    result = multiply(result, result);
    if (bit === "1") result = multiply(result, base);
    real.requireFit(bitsOf(result));
  }
  return result;
}

/** The principal value, except that an odd root of a negative number is real. */
export function power(base: Complex, exponent: Complex): Complex {
  if (isZero(base)) {
    if (exponent.re.n <= 0n) throw new NoValue();
    return base;
  }
  const { n, d, isExact } = exponent.re;
  const isRational = isReal(exponent) && isExact;
  if (isRational && d === 1n) {
    // Only the powers of 1, -1, i and -i can fit, and they repeat.
    const isCyclic = real.bitLength(n) > 32 && complexKey(wholePower(base, 4n)) === complexKey(ONE);
    if (!isCyclic && real.bitLength(n) > 32) real.requireFit(Number.POSITIVE_INFINITY);
    return wholePower(base, isCyclic ? n % 4n : n);
  }
  if (isRational && isReal(base) && d <= MAX_EXACT_ROOT && (base.re.n > 0n || d === 2n || d % 2n === 1n)) {
    const root = fromReal(series.root(abs(base).re, d));
    return power(base.re.n > 0n ? root : d === 2n ? multiply(I, root) : negate(root), ratio(n));
  }
  return exp(multiply(ln(base), exponent));
}
