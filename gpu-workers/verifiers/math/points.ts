import { createHash } from "node:crypto";
import { type Complex, ratio } from "./complex.ts";

/** A variable takes two values in each range, one the mirror of the other, so two variables are seen in both orders. */
const RANGES = [
  { low: 0, high: 1, parts: 997 },
  { low: 1, high: 9, parts: 101 },
  { low: 1, high: 12, parts: 1 },
  { low: 2, high: 15, parts: 1 },
  { low: 0, high: 19, parts: 1 },
  { low: 1, high: 24, parts: 1 },
];
/** And it takes one value in each of these with both signs. */
const SIGNED_RANGES = [
  { low: 0, high: 1, parts: 991 },
  { low: 1, high: 3, parts: 103 },
  { low: 3, high: 10, parts: 107 },
  { low: 10, high: 40, parts: 109 },
  { low: 2100, high: 3000, parts: 1 },
];

export const POINT_COUNT = 2 * (RANGES.length + SIGNED_RANGES.length);

/** They depend on the variable's name alone, so that every process gives an answer the same key. */
export function pointsOf(variable: string): Complex[] {
  const seed = createHash("sha256").update(variable).digest();
  // Letters differ in some bit of this, so any two have opposite signs at some point.
  const signs = [...variable].reduce((sum, character) => sum + character.charCodeAt(0), 0) % 31;
  // Formulas in n are often equal only at whole numbers.
  const isWhole = /^[nN]$/.test(variable);
  return [...SIGNED_RANGES, ...RANGES].flatMap((range, index) => {
    const { low, high, parts: own } = isWhole ? { ...range, high: range.high === 1 ? 8 : range.high, parts: 1 } : range;
    const offset = 1 + (seed.readUInt16BE(2 * index) % ((high - low) * own - 1));
    const value = (low * own + offset) * ((signs >> index) & 1 ? -1 : 1);
    return [ratio(value, own), ratio(index < SIGNED_RANGES.length ? -value : high * own - offset, own)];
  });
}
