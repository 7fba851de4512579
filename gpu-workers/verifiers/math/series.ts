// Irrational functions of real numbers. Doubles would lose the 1 of `2^{60}\pi+1`, and could not give stable keys.
import { bitLength, fraction, magnitude, NOISE_BITS, NoValue, ONE, PastLimit, type Real, requireFit } from "./real.ts";

/** Series are summed in fixed point, with this many bits after it. */
const POINT = 448n;
const UNIT = 1n << POINT;
const MAX_ANGLE = UNIT << 40n;

const fixed = ({ n, d }: Real): bigint => (n << POINT) / d;
const times = (a: bigint, b: bigint): bigint => (a * b) / UNIT;
const unfixed = (value: bigint): Real =>
  fraction(magnitude(value) < UNIT >> BigInt(NOISE_BITS) ? 0n : value, UNIT, false);

/** With the sign 1 this is artanh, and with -1 arctan. */
function oddPowers(x: bigint, sign: bigint): bigint {
  const step = sign * times(x, x);
  let sum = 0n;
  for (let power = x, k = 1n; power !== 0n; power = times(power, step), k += 2n) sum += power / k;
  return sum;
}

const LN_2 = 2n * oddPowers(UNIT / 3n, 1n);
const HALF_TURN = 16n * oddPowers(UNIT / 5n, -1n) - 4n * oddPowers(UNIT / 239n, -1n);
export const PI = unfixed(HALF_TURN);

export function exp(x: Real): Real {
  if (x.n === 0n) return ONE;
  const doublings = fixed(x) / LN_2;
  requireFit(Number(magnitude(doublings)));
  const rest = fixed(x) - doublings * LN_2;
  let sum = 0n;
  for (let term = UNIT, k = 1n; term !== 0n; term = times(term, rest) / k++) sum += term;
  return doublings >= 0n ? fraction(sum << doublings, UNIT, false) : fraction(sum, UNIT << -doublings, false);
}

export function ln({ n, d }: Real): Real {
  if (n <= 0n) throw new NoValue();
  const doublings = BigInt(bitLength(n) - bitLength(d));
  const rest = (n << (POINT - doublings)) / d;
  return unfixed(doublings * LN_2 + 2n * oddPowers(((rest - UNIT) << POINT) / (rest + UNIT), 1n));
}

export function cosineAndSine(x: Real): [Real, Real] {
  if (magnitude(fixed(x)) > MAX_ANGLE) throw new PastLimit("it has an angle above 2^40");
  const angle = fixed(x) % (2n * HALF_TURN);
  let [cosine, sine] = [0n, 0n];
  for (let term = UNIT, k = 1n; term !== 0n; k += 2n) {
    cosine += term;
    term = times(term, angle) / k;
    sine += term;
    term = -times(term, angle) / (k + 1n);
  }
  return [unfixed(cosine), unfixed(sine)];
}

/** The angle of the point, above -π and up to π. */
export function angleOf(x: Real, y: Real): Real {
  const [across, up] = [magnitude(x.n) * y.d, magnitude(y.n) * x.d];
  const flat = (rise: bigint, run: bigint): bigint =>
    2n * rise <= run
      ? oddPowers((rise << POINT) / run, -1n)
      : HALF_TURN / 4n - oddPowers(((run - rise) << POINT) / (run + rise), -1n);
  const acute = up <= across ? flat(up, across) : HALF_TURN / 2n - flat(across, up);
  return unfixed((x.n < 0n ? HALF_TURN - acute : acute) * (y.n < 0n ? -1n : 1n));
}

function wholeRoot(n: bigint, degree: bigint): bigint {
  let root = 1n << (BigInt(bitLength(n)) / degree + 1n);
  for (;;) {
    const next = ((degree - 1n) * root + n / root ** (degree - 1n)) / degree;
    if (next >= root) return root;
    root = next;
  }
}

/** Of a positive number, and exact where it can be. */
export function root(x: Real, degree: bigint): Real {
  const [n, d] = [wholeRoot(x.n, degree), wholeRoot(x.d, degree)];
  if (x.isExact && n ** degree === x.n && d ** degree === x.d) return fraction(n, d);
  const { n: logarithm, d: scale } = ln(x);
  return exp(fraction(logarithm, scale * degree, false));
}
