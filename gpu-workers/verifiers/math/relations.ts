import { splitOutside } from "./brackets.ts";
import { areSame } from "./compare.ts";
import { subtract } from "./complex.ts";
import { type Budget, constantOf, samplesOf } from "./expression.ts";
import { compact } from "./notation.ts";
import { restates } from "./quantity.ts";
import {
  INFINITY,
  interval,
  intervalsOf,
  MINUS_INFINITY,
  type Ranges,
  type Relation,
  type Tuple,
  type Value,
} from "./value.ts";

export interface Reader {
  budget: Budget;
  read(text: string): Value;
}

const SIGN = /[=≈<>≤≥≠∈]/g;
const FLIPPED: Record<string, string> = { ">": "<", "≥": "≤" };
const VARIABLE = /^(?!\\(pi|infty)$|e$)([a-zA-Z]|\\[a-zA-Z]+)(_\{[^{}]*\})?$/;
/** Also `AB`, `Area`, `\angle A`, `f'(x)`, `(x, y)` and `(f(x), g(x))`. */
const NAME =
  /^(\\[a-zA-Z]+ ?)?([a-zA-Z]|[A-Z]+|[a-zA-Z ]{4,}|\{[a-zA-Z]+\})?(_\{.*\})?'* ?(\((?:[^()+-]|\([a-z]\))*\))?$/;

const isConstant = (value: Value): boolean => value.kind !== "quantity" || constantOf(value.samples) !== undefined;

function comparisonsOf(sides: string[], signs: string[], { budget }: Reader): Relation["comparisons"] {
  const comparisons = signs.flatMap((sign, index) => {
    const [left, right] = FLIPPED[sign] ? [sides[index + 1], sides[index]] : [sides[index], sides[index + 1]];
    const difference = samplesOf(`(${left})-(${right})`, budget);
    return difference && !constantOf(difference) ? [{ sign: FLIPPED[sign] ?? sign, difference }] : [];
  });
  return comparisons.length === signs.length ? comparisons : [];
}

function readEquation(sides: string[], signs: string[], reader: Reader): Value | undefined {
  const [first = ""] = sides;
  const values = sides.map(reader.read);
  const isSimple = NAME.test(first) && first !== "\\pi";
  const isNamed = isSimple || !isConstant(values[0] as Value);
  const stated = values.slice(isNamed ? 1 : 0);
  const approximateFrom = signs.indexOf("≈", isNamed ? 1 : 0);
  const value = values.at(approximateFrom) as Value;
  const leastPlaces = signs.includes("≈") ? 0 : 1;
  // `3 = 4` gives two answers.
  const isConsistent = stated.every(
    (other) =>
      !isConstant(other) ||
      areSame(value, other) ||
      (other.kind === "quantity" &&
        value.kind === "quantity" &&
        (restates(other, value, leastPlaces) || (leastPlaces === 1 && restates(value, other)))),
  );
  if (!isConsistent) return undefined;
  if (!isNamed) return value;
  const last = sides.at(approximateFrom) as string;
  // `a + b = 5` says what was asked for. `2x = 10` and `x - y = 0` are left unsolved.
  const isLabel = isSimple || (isConstant(value) && last !== "0" && !/\d/.test(first.replace(/[_^]\{\d+\}/g, "")));
  const named = isLabel ? { name: compact(first), isSimple, value } : undefined;
  const comparisons = comparisonsOf([first, last], ["="], reader);
  return named || comparisons.length > 0 ? { kind: "relation", comparisons, named } : undefined;
}

/** `x > 3`, `x ≠ 3` or `1 < x ≤ 3`. */
function readRange(sides: string[], signs: string[], reader: Reader): Ranges | undefined {
  if (signs.every((sign) => FLIPPED[sign]))
    return readRange(sides.toReversed(), signs.map((sign) => FLIPPED[sign] as string).reverse(), reader);
  const at = sides.findIndex((side) => VARIABLE.test(side));
  const bounds = sides.filter((_, index) => index !== at).map(reader.read);
  const [first, last] = [bounds[0], bounds.at(-1)];
  if (at === -1 || at > 1 || sides.length - at > 2 || !first || !last || !bounds.every(isConstant)) return undefined;
  const ranges = { kind: "ranges", variable: sides[at] } as const;
  if (signs.join("") === "≠")
    return { ...ranges, intervals: [interval(MINUS_INFINITY, first, "()"), interval(first, INFINITY, "()")] };
  if (!/^[<≤]+$/.test(signs.join(""))) return undefined;
  const brackets = (signs[at - 1] === "≤" ? "[" : "(") + (signs[at] === "≤" ? "]" : ")");
  return { ...ranges, intervals: [interval(at === 1 ? first : MINUS_INFINITY, signs[at] ? last : INFINITY, brackets)] };
}

export function readRelation(text: string, reader: Reader): Value | undefined {
  const { parts: sides, separators: signs } = splitOutside(text, SIGN);
  const [first = "", second = ""] = sides;
  if (signs.length === 0) return undefined;
  if (first === "" && signs.length === 1 && /[=≈]/.test(signs.join(""))) return reader.read(second);
  if (signs.join("") === "∈" && NAME.test(first)) {
    const value = reader.read(second);
    const intervals = value.kind === "collection" ? undefined : intervalsOf(value);
    return intervals ? { kind: "ranges", intervals, variable: first } : value;
  }
  if (signs.join("") === "=" && VARIABLE.test(second) && !NAME.test(first))
    return readEquation([second, first], signs, reader);
  if (/^[=≈]+$/.test(signs.join(""))) return readEquation(sides, signs, reader);
  const range = readRange(sides, signs, reader);
  if (range) return range;
  const comparisons = comparisonsOf(sides, signs, reader);
  return comparisons.length > 0 ? { kind: "relation", comparisons } : undefined;
}

/** `x < 1 or x > 3` is a union, and `x > 1 and x < 3` one interval. */
export function joinRanges(items: Value[], separators: string[]): Ranges | undefined {
  const ranges = items.filter((item) => item.kind === "ranges");
  const variable = ranges[0]?.variable;
  const intervals = items.flatMap((item) => {
    if (item.kind === "ranges") return item.variable === variable ? item.intervals : [undefined];
    const named = item.kind === "relation" ? item.named : undefined;
    return [named && named.name === variable ? interval(named.value, named.value, "[]") : undefined];
  });
  if (!variable || !intervals.every((each) => each !== undefined)) return undefined;
  if (!separators.some((separator) => separator.includes("and"))) return { kind: "ranges", intervals, variable };
  const above = intervals.find(({ items }) => items[1] === INFINITY);
  const below = intervals.find(({ items }) => items[0] === MINUS_INFINITY);
  if (intervals.length !== 2 || !above || !below) return undefined;
  const brackets = above.brackets.charAt(0) + below.brackets.charAt(1);
  return {
    kind: "ranges",
    intervals: [interval(above.items[0] as Value, below.items[1] as Value, brackets)],
    variable,
  };
}

/** The sign of `end - point`, where both are numbers. */
function sideOf(end: Value | undefined, point: Value): number {
  if (end === INFINITY || end === MINUS_INFINITY) return end === INFINITY ? 1 : -1;
  const [a, b] = [end, point].map((each) => each?.kind === "quantity" && constantOf(each.samples));
  return a && b ? Math.sign(Number(subtract(a, b).re.n)) : Number.NaN;
}

/** Undefined unless the point lies inside one of the intervals. */
export function withoutPoint(intervals: Tuple[] | undefined, point: Value): Tuple[] | undefined {
  const around = intervals?.find(({ items }) => sideOf(items[0], point) < 0 && sideOf(items[1], point) > 0);
  if (!intervals || !around) return undefined;
  const [low, high] = around.items as [Value, Value];
  return [
    ...intervals.filter((each) => each !== around),
    interval(low, point, `${around.brackets.charAt(0)})`),
    interval(point, high, `(${around.brackets.charAt(1)}`),
  ];
}
