import { type Format, formatNumber } from "../format.ts";

export interface Axis {
  label: string;
  /** Values that are not above zero have no place on a logarithmic axis, and are not drawn. */
  log?: boolean;
  /** The axis covers these, and the data too. */
  include?: number[];
  /** Ticks fall on whole numbers. */
  whole?: boolean;
  format?: Format;
  /** For the ticks, where `format` is too long. */
  formatTick?: Format;
}

export interface Tick {
  at: number;
  text: string;
}

export interface Scale {
  /** From 0 to 100. */
  at: (value: number) => number;
  holds: (value: number) => boolean;
  ticks: (Tick & { value: number })[];
}

/** What is past this is drawn at the edge, so that no tick overflows. */
const HUGE = 1e200;

/** The multiples of 1, 2 or 5 times a power of ten that cover a range. */
function linearTicks(least: number, most: number, whole: boolean, steps: number): number[] {
  const size = Math.max(Math.abs(least), Math.abs(most));
  // A range that is a point, or rounding noise, is shown from zero.
  if (most - least <= size * 1e-10 || size < 1 / HUGE) {
    return size < 1 / HUGE ? [0, 1] : linearTicks(Math.min(least, 0), Math.max(most, 0), whole, steps);
  }
  const rough = Math.max((most - least) / steps, whole ? 1 : 0);
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * ([1, 2, 5].find((factor) => power * factor >= rough * (1 - 1e-9)) ?? 10);
  const [first, last] = [Math.floor(least / step + 1e-9), Math.ceil(most / step - 1e-9)];
  const length = Math.max(2, last - first + 1);
  return Array.from({ length }, (_, index) => Number(((first + index) * step).toPrecision(14)));
}

/** Powers of two for whole numbers and for a short range. Otherwise of ten. */
function logTicks(least: number, most: number, whole: boolean, steps: number): number[] {
  const base = whole || most / least < 20 ? 2 : 10;
  const power = (value: number): number => Math.log(value) / Math.log(base);
  const first = Math.floor(power(least) + 1e-9);
  const span = Math.max(1, Math.ceil(power(most) - 1e-9) - first);
  const stride = Math.ceil(span / (steps + 1));
  return Array.from({ length: Math.ceil(span / stride) + 1 }, (_, index) => base ** (first + index * stride));
}

/** Three digits do not tell 1,000.1 from 1,000.2. */
function tickTexts(ticks: number[], format: Format): string[] {
  const texts = ticks.map(format);
  return new Set(texts).size === ticks.length ? texts : ticks.map(String);
}

export function scaleOf(axis: Axis, values: (number | null | undefined)[], steps = 5): Scale {
  const holds = (value: number): boolean => Number.isFinite(value) && (!axis.log || value > 0);
  const bounded = (value: number): number => Math.max(axis.log ? 1 / HUGE : -HUGE, Math.min(HUGE, value));
  const held = [...values, ...(axis.include ?? [])].filter((value): value is number => value != null && holds(value));
  const least = held.reduce((low, value) => Math.min(low, value), held[0] ?? 1);
  const most = held.reduce((high, value) => Math.max(high, value), least);
  const ticks = (axis.log ? logTicks : linearTicks)(bounded(least), bounded(most), axis.whole ?? false, steps);
  const measure = (value: number): number => (axis.log ? Math.log(bounded(value)) : bounded(value));
  const [from, to] = [measure(ticks[0] ?? 0), measure(ticks.at(-1) ?? 1)];
  const at = (value: number): number =>
    Math.round(10_000 * Math.max(0, Math.min(1, (measure(value) - from) / (to - from)))) / 100;
  const texts = tickTexts(ticks, axis.formatTick ?? axis.format ?? formatNumber);
  return { at, holds, ticks: ticks.map((tick, index) => ({ value: tick, at: at(tick), text: texts[index] ?? "" })) };
}
