import { abs, type Complex, divide, isReal, multiply, ONE, ratio, subtract } from "./complex.ts";
import {
  areSameSamples,
  type Budget,
  constantOf,
  mapSamples,
  type Samples,
  samplesKey,
  samplesOf,
} from "./expression.ts";
import { asWhole, multiply as multiplyReals, roundTo, whole } from "./real.ts";
import { conversions, isWord, splitUnit, type Unit, votingUnit } from "./units.ts";

/** A number or an expression. */
export interface Quantity {
  kind: "quantity";
  samples: Samples;
  unit?: Unit | undefined;
  /** Of a number that is written as a decimal. */
  decimal?: { places: number; digits: number } | undefined;
  /** Of what may be a time of day as well as a ratio. */
  clock?: string | undefined;
}

/** The significant digits that a decimal needs to stand for a number that no decimal equals. */
const LEAST_DIGITS = { answer: 6, reference: 3 };
const LEAST_REFERENCE_PLACES = 2;

function decimalOf(text: string): Quantity["decimal"] {
  const [, units = "", decimals] = /^[+-]?(\d*)\.(\d+)$/.exec(text) ?? [];
  return decimals ? { places: decimals.length, digits: (units + decimals).replace(/^0+/, "").length } : undefined;
}

/** A word is no product, so `dog` is not `god`. */
function hasWord(text: string): boolean {
  const runs = text.match(/(?<![\\a-zA-Z])[a-zA-Z]{3,}/g) ?? [];
  const isProse = /^[a-zA-Z ]+$/.test(text);
  return /^(no|on)$/i.test(text) || runs.some((run) => isWord(run) && (isProse || run.length > 4));
}

export function readQuantity(text: string, budget: Budget): Quantity | undefined {
  const { number = text, scale = ONE, unit } = splitUnit(text) ?? {};
  const read = (latex: string): Quantity | undefined => {
    const [left, right, ...more] = latex.split(":");
    if (more.length > 0 || hasWord(latex)) return undefined;
    const samples = samplesOf(right === undefined ? latex : `\\frac{${left}}{${right}}`, budget);
    const clock = /^0?(\d\d?:[0-5]\d)$/.exec(latex)?.[1];
    return samples && { kind: "quantity", samples, decimal: decimalOf(latex), clock };
  };
  if (/^\d\d?:[0-5]\d$/.test(number) && number.endsWith(":00")) {
    const hour = read(number.slice(0, -3));
    return hour && { ...hour, unit, clock: number.replace(/^0(?=\d)/, "") };
  }
  const bare = read(number);
  if (number === text) return bare;
  if (!bare || !constantOf(bare.samples)) return read(text);
  if (scale === ONE) return { ...bare, unit };
  return { kind: "quantity", samples: mapSamples(bare.samples, (value) => multiply(value, scale)), unit };
}

/** Whether `written` is `value` rounded, and no short decimal could have given `value` in full. */
function isRoundingOf(written: Quantity, value: Complex | undefined): boolean {
  const own = constantOf(written.samples);
  if (!own || !value || !written.decimal || !isReal(value)) return false;
  if (asWhole(multiplyReals(value.re, whole(10n ** 30n))) !== undefined) return false;
  return roundTo(value.re, written.decimal.places) === roundTo(own.re, written.decimal.places);
}

/** As in `1/3 ≈ 0.33`, where one answer is given twice. The last place may be cut instead of rounded. */
export function restates(rounded: Quantity, exact: Quantity, leastPlaces = 1): boolean {
  const [value, own] = [constantOf(exact.samples), constantOf(rounded.samples)];
  const places = rounded.decimal?.places ?? 0;
  if (!value || !own || places < leastPlaces || !isReal(value)) return false;
  return conversions(rounded.unit, exact.unit).some((factor) => {
    const gap = abs(multiply(subtract(multiply(value, factor), own), ratio(10n ** BigInt(places)))).re;
    return gap.n < gap.d;
  });
}

export function areSameQuantities(reference: Quantity, answer: Quantity): boolean {
  if (reference.clock && answer.clock && reference.clock !== answer.clock) return false;
  const [expected, given] = [constantOf(reference.samples), constantOf(answer.samples)];
  const isPercentage = reference.unit && "size" in reference.unit && reference.unit.dimension === "percent";
  const { places = 0, digits = 0 } = reference.decimal ?? {};
  const mayBeRounded = digits >= LEAST_DIGITS.reference && (isPercentage || places >= LEAST_REFERENCE_PLACES);
  return conversions(reference.unit, answer.unit).some((factor) => {
    const converted = mapSamples(answer.samples, (value) => multiply(value, factor));
    if (areSameSamples(reference.samples, converted)) return true;
    if (!expected || !given || (reference.decimal && answer.decimal)) return false;
    if (!answer.decimal) return mayBeRounded && isRoundingOf(reference, constantOf(converted));
    return answer.decimal.digits >= LEAST_DIGITS.answer && isRoundingOf(answer, divide(expected, factor));
  });
}

export function quantityKey({ samples, unit, clock }: Quantity): string {
  const { dimension, size } = votingUnit(unit);
  return (clock ?? samplesKey(mapSamples(samples, (value) => multiply(value, size)))) + dimension;
}
