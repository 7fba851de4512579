import { mean, sigmoid, sum } from "../arithmetic.ts";

export type Scalar = number | boolean | string;
export type Value = Scalar | Scalar[];

/** A value that a function cannot work with. */
export class Unsuitable extends Error {}

interface Definition {
  arity: [least: number, most: number];
  apply(values: Value[]): Value;
}

export function numberOf(value: Value | undefined): number {
  if (typeof value === "number" || typeof value === "boolean") return Number(value);
  throw new Unsuitable(`needs a number, and has ${Array.isArray(value) ? "a list" : "text"}`);
}

function listOf(value: Value | undefined): Scalar[] {
  if (Array.isArray(value)) return value;
  throw new Unsuitable("needs a list");
}

/** Applies to each place of any lists among its arguments. */
function each(arity: number, compute: (...values: Scalar[]) => Scalar): Definition {
  return {
    arity: [arity, arity],
    apply(values) {
      const [list, ...others] = values.filter((value) => Array.isArray(value));
      if (!list) return compute(...(values as Scalar[]));
      if (others.some(({ length }) => length !== list.length)) throw new Unsuitable("has lists of different lengths");
      return list.map((_, index) =>
        compute(...values.map((value) => (Array.isArray(value) ? (value[index] as Scalar) : value))),
      );
    },
  };
}

const numeric = (arity: number, compute: (...numbers: number[]) => Scalar): Definition =>
  each(arity, (...values) => compute(...values.map(numberOf)));
const onList = (compute: (list: Scalar[]) => Value): Definition => ({
  arity: [1, 1],
  apply: ([list]) => compute(listOf(list)),
});

/** Text never equals a number, and a formula that compares the two would quietly always take one branch. */
function isEqual(a: Scalar, b: Scalar): boolean {
  if (typeof a === "string" && typeof b === "string") return a === b;
  if (typeof a === "string" || typeof b === "string") throw new Unsuitable("compares text with a number");
  return Number(a) === Number(b);
}

/** Each is a function of lists, and with `group_` before it, of a group. NaN stands for too few numbers. */
export const STATISTICS: Record<string, (numbers: number[]) => number> = {
  sum,
  mean,
  product: (numbers) => numbers.reduce((total, number) => total * number, 1),
  min: (numbers) => numbers.reduce((least, number) => Math.min(least, number), numbers[0] ?? Number.NaN),
  max: (numbers) => numbers.reduce((most, number) => Math.max(most, number), numbers[0] ?? Number.NaN),
  count: (numbers) => numbers.filter(Boolean).length,
  median(numbers) {
    const [sorted, middle] = [numbers.toSorted((a, b) => a - b), (numbers.length - 1) / 2];
    return mean([Math.floor(middle), Math.ceil(middle)].map((index) => sorted[index] ?? Number.NaN));
  },
  std(numbers) {
    const centre = mean(numbers);
    return numbers.length < 2
      ? Number.NaN
      : Math.sqrt(sum(numbers.map((number) => (number - centre) ** 2)) / (numbers.length - 1));
  },
};

const clamp = numeric(3, (x, low, high) => Math.min(Math.max(x, low), high));
const power = numeric(2, (base, exponent) => base ** exponent);
const MATH = [
  "abs",
  "ceil",
  "cos",
  "exp",
  "floor",
  "log",
  "log1p",
  "log2",
  "log10",
  "round",
  "sign",
  "sin",
  "sqrt",
  "tanh",
] as const;

export const FUNCTIONS = new Map<string, Definition>([
  ...MATH.map((name): [string, Definition] => [name, numeric(1, Math[name])]),
  ...Object.entries(STATISTICS).map(([name, compute]): [string, Definition] => [
    name,
    { arity: [1, Infinity], apply: (values) => compute(values.flat().map(numberOf)) },
  ]),
  ["sigmoid", numeric(1, sigmoid)],
  ["pow", power],
  ["clamp", clamp],
  ["clip", clamp],
  ["len", onList(({ length }) => length)],
  ["first", onList((list) => list[0] ?? Number.NaN)],
  ["last", onList((list) => list.at(-1) ?? Number.NaN)],
  ["but_first", onList((list) => list.slice(1))],
  ["but_last", onList((list) => list.slice(0, -1))],
  ["distinct", onList((list) => [...new Set(list)])],
  ["any", onList((list) => list.some(numberOf))],
  ["all", onList((list) => list.every(numberOf))],
]);

export const OPERATORS = new Map<string, Definition>([
  ["+", numeric(2, (a, b) => a + b)],
  ["-", numeric(2, (a, b) => a - b)],
  ["*", numeric(2, (a, b) => a * b)],
  ["/", numeric(2, (a, b) => a / b)],
  // As in Python, where most of these formulas come from.
  ["%", numeric(2, (a, b) => a - b * Math.floor(a / b))],
  ["**", power],
  ["<", numeric(2, (a, b) => a < b)],
  ["<=", numeric(2, (a, b) => a <= b)],
  [">", numeric(2, (a, b) => a > b)],
  [">=", numeric(2, (a, b) => a >= b)],
  ["==", each(2, isEqual)],
  ["!=", each(2, (a, b) => !isEqual(a, b))],
  [
    "in",
    {
      arity: [2, 2],
      apply: ([item, list]) =>
        listOf(list).some((other) => isEqual(other, Array.isArray(item) ? numberOf(item) : (item as Scalar))),
    },
  ],
  ["!", numeric(1, (x) => !x)],
  ["[]", { arity: [2, 2], apply: ([list, index]) => listOf(list).at(numberOf(index)) ?? Number.NaN }],
  [
    "[,]",
    { arity: [0, Infinity], apply: (items) => items.map((item) => (typeof item === "string" ? item : numberOf(item))) },
  ],
]);
