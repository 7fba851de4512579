/** A fraction with a positive denominator: in lowest terms when exact, and otherwise rounded to PRECISION_BITS. */
export interface Real {
  n: bigint;
  d: bigint;
  isExact: boolean;
}

/** The message names the limit. */
export class PastLimit extends Error {}
/** As after a division by zero. */
export class NoValue extends Error {}

export const MAX_BITS = 2 ** 17;
const PRECISION_BITS = 384;
/** What is left when this many bits of rounded numbers cancel is rounding error. */
export const NOISE_BITS = 320;
const KEY_DIGITS = 80;
/** Two fractions whose terms multiply to less than this differ within KEY_DIGITS. */
const TOLD_BY_DIGITS = 10n ** BigInt(KEY_DIGITS - 3);
const MAX_EUCLID_STEPS = 10_000;

export const whole = (n: bigint | number): Real => ({ n: BigInt(n), d: 1n, isExact: true });
export const ZERO = whole(0);
export const ONE = whole(1);

export const magnitude = (n: bigint): bigint => (n < 0n ? -n : n);

export function bitLength(n: bigint): number {
  const hex = magnitude(n).toString(16);
  return 4 * hex.length - (Math.clz32(Number.parseInt(hex.charAt(0), 16)) - 28);
}

export const bitsOf = ({ n, d }: Real): number => Math.max(bitLength(n), bitLength(d));
const log2 = ({ n, d }: Real): number => bitLength(n) - bitLength(d);

export function requireFit(bits: number): void {
  if (!(bits <= MAX_BITS)) throw new PastLimit("it has a number of more than about 39,000 digits");
}

export function gcd(first: bigint, second: bigint): bigint {
  let [a, b] = [magnitude(first), magnitude(second)];
  for (let steps = 0; b !== 0n; steps++) {
    if (steps > MAX_EUCLID_STEPS) throw new PastLimit("it has a fraction whose terms pass about 5,000 digits");
    [a, b] = [b, a % b];
  }
  return a;
}

export function fraction(n: bigint, d: bigint, isExact = true): Real {
  if (d === 0n) throw new NoValue();
  if (n === 0n) return ZERO;
  if (d < 0n) return fraction(-n, -d, isExact);
  if (isExact) {
    const common = gcd(n, d);
    return { n: n / common, d: d / common, isExact };
  }
  const shift = BigInt(PRECISION_BITS - bitLength(n) + bitLength(d));
  return shift >= 0n ? { n: (n << shift) / d, d: 1n << shift, isExact } : { n: n / d, d: 1n, isExact };
}

export function add(a: Real, b: Real): Real {
  if (a.n === 0n || b.n === 0n) return a.n === 0n ? b : a;
  const sum = fraction(a.n * b.d + b.n * a.d, a.d * b.d, a.isExact && b.isExact);
  return !sum.isExact && log2(sum) < log2(a) - NOISE_BITS ? ZERO : sum;
}

export const negate = (a: Real): Real => ({ ...a, n: -a.n });
export const multiply = (a: Real, b: Real): Real => fraction(a.n * b.n, a.d * b.d, a.isExact && b.isExact);
export const divide = (a: Real, b: Real): Real => fraction(a.n * b.d, a.d * b.n, a.isExact && b.isExact);

/** The whole number that this is, rounding error aside. */
export function asWhole(a: Real): bigint | undefined {
  if (a.isExact) return a.d === 1n ? a.n : undefined;
  if (log2(a) > NOISE_BITS / 2) return undefined;
  const nearest = roundTo(a, 0);
  return add(a, whole(-nearest)).n === 0n ? nearest : undefined;
}

export function floor(a: Real): Real {
  const value = asWhole(a) ?? a.n / a.d - (a.n < 0n ? 1n : 0n);
  return fraction(value, 1n, a.isExact || log2(a) < NOISE_BITS);
}

/** The digits that are left after rounding to so many decimal places, halves away from zero. */
export function roundTo(a: Real, places: number): bigint {
  const scale = 10n ** BigInt(Math.abs(places));
  const [n, d] = places >= 0 ? [a.n * scale, a.d] : [a.n, a.d * scale];
  return (2n * n + (n < 0n ? -d : d)) / (2n * d);
}

/** Reads `-1.5`, `2e-7` and `0.1(6)`, whose brackets hold repeating digits. */
export function fromDecimal(text: string): Real | undefined {
  const match = /^([+-]?)(?=\.?\d)(\d*)(?:\.(\d*)(?:\((\d+)\))?)?(?:e([+-]?\d+))?$/i.exec(text);
  if (!match) return undefined;
  const [, sign, units = "", decimals = "", repeating = "", exponent = "0"] = match;
  const shift = Number(exponent) - decimals.length;
  requireFit(Math.abs(shift) * Math.log2(10));
  const nines = repeating ? 10n ** BigInt(repeating.length) - 1n : 1n;
  const n = (BigInt(units + decimals) * nines + BigInt(repeating)) * (sign === "-" ? -1n : 1n);
  const scale = 10n ** BigInt(Math.abs(shift));
  return shift >= 0 ? fraction(n * scale, nines) : fraction(n, nines * scale);
}

/** Equal numbers have one key, however they were reached. Distinct exact ones never do. */
export function realKey(a: Real): string {
  if (a.n === 0n) return "0";
  if (a.isExact && magnitude(a.n) * a.d >= TOLD_BY_DIGITS) return `${a.n.toString(32)}/${a.d.toString(32)}`;
  // The estimate of the leading digit's place is never too high, so this ends at exactly KEY_DIGITS.
  for (let places = KEY_DIGITS - Math.floor((log2(a) - 1) * Math.log10(2)); ; places--) {
    const digits = roundTo(a, places);
    if (`${magnitude(digits)}`.length <= KEY_DIGITS) return `${digits}e${-places}`;
  }
}
