import { type Complex, DEGREE, divide, fromReal, multiply, ONE, power, ratio } from "./complex.ts";
import { fromDecimal, type Real } from "./real.ts";

/** What it measures and its size, or the words of one that is not in the table, such as `red apples`. */
export type Unit = { dimension: string; size: Complex } | { words: string[] };

/** For each dimension, each size with its names. The first name of a unit spells it out. */
const TABLE: Record<string, Record<string, string>> = {
  length: {
    "1e-9": "nanometer nm",
    "0.001": "millimeter millimetre mm",
    "0.01": "centimeter centimetre cm",
    "0.1": "decimeter dm",
    "1": "meter metre m",
    "1000": "kilometer kilometre km",
    "0.0254": "inch inches in",
    "0.3048": "foot feet ft",
    "0.9144": "yard yd",
    "1609.344": "mile mi",
  },
  mass: {
    "0.001": "milligram mg",
    "1": "gram g",
    "1000": "kilogram kg",
    "28.349523125": "ounce oz",
    "453.59237": "pound lb lbs",
  },
  time: {
    "0.001": "millisecond ms",
    "1": "second sec s",
    "60": "minute min",
    "3600": "hour hr hrs h",
    "86400": "day",
    "604800": "week",
  },
  calendar: { "1": "month", "12": "year yr" },
  length3: { "1e-6": "milliliter millilitre ml", "0.001": "liter litre L", "0.003785411784": "gallon gal" },
  dollar: { "1": "dollar usd ¤", "0.01": "cent ¢" },
  euro: { "1": "euro €" },
  sterling: { "1": "£" },
  percent: { "0.01": "percent %" },
  angle: { "1": "radian rad" },
  force: { "1": "newton N" },
  energy: { "1": "joule J", "1000": "kilojoule kj" },
  power: { "1": "watt W", "1000": "kilowatt kw" },
  voltage: { "1": "volt V" },
  frequency: { "1": "hertz hz" },
  celsius: { "1": "celsius" },
  fahrenheit: { "1": "fahrenheit" },
  kelvin: { "1": "kelvin K" },
  morning: { "1": "am" },
  afternoon: { "1": "pm" },
};

const UNITS = new Map<string, { dimension: string; size: Complex; name: string }>([
  ...Object.entries(TABLE).flatMap(([dimension, sizes]) =>
    Object.entries(sizes).flatMap(([decimal, names]) => {
      const unit = { dimension, size: fromReal(fromDecimal(decimal) as Real), name: names.split(" ")[0] ?? "" };
      return names.split(" ").map((name) => [name, unit] as const);
    }),
  ),
  ...["degree", "deg", "°"].map((name) => [name, { dimension: "angle", size: DEGREE, name: "degree" }] as const),
]);

export const NUMBER_WORDS =
  "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen twenty".split(
    " ",
  );
const SCALES = new Map(
  Object.entries({ dozen: 12, hundred: 100, thousand: 1e3, million: 1e6, billion: 1e9, trillion: 1e12 }),
);
/** These change a number or cast doubt on it, so they cannot be dropped as a unit can. */
const NO_UNIT = new RegExp(
  `^(${[...NUMBER_WORDS, ...SCALES.keys()].join("|")}|not?|n?or|maybe|perhaps|possibly|plus|minus|over|than|least|most|\
wrong|incorrect|factorial|squared|cubed|doubled|halved|root|half|halve|third|fourth|fifth|tenth|hundredth|\
thousandth|repeating|\\w+illion)s?$`,
);
const POWERS = new Map(Object.entries({ square: 2, sq: 2, cubic: 3, squared: 2, cubed: 3, "^{2}": 2, "^{3}": 3 }));
/** Outside `\text`, these are a unit only after a plain number and a space: `2 mg`, but not `2mg` or `2\pi hr`. */
const LIKE_VARIABLES = /^([a-zA-Z]|mg|ms|hr|nm|dm|mi|in)$/;
const PLAIN_NUMBER = /^-?[\d.]+(?: ?\\cdot ?10\^\{-?\d+\})?$/;
const SUFFIX = /(?<=[\d})!]|\\pi\b|\\pi\b )(?:[%°¢€]| ?(?<![\\a-z])\p{L}| [%°¢€])(?:[\p{L} /%°.'-]|\^\{[23]\})*$/u;

/** Three letters or more are a word, unless they look like variables, as `abc` and `mgh` do. */
export function isWord(letters: string): boolean {
  return /[aeiou]/i.test(letters) && !"abcdefghijklmnopqrstuvwxyz".includes([...letters].sort().join(""));
}

function unitNamed(word: string): ReturnType<typeof UNITS.get> {
  const lower = word.length > 1 ? word.toLowerCase() : word;
  return UNITS.get(lower) ?? (lower.length > 3 ? UNITS.get(lower.replace(/s$/, "")) : undefined);
}

/** In `\text{ m}`, the letters are known to be no variables. */
export function spellUnit(text: string): string {
  return text.replace(/^[a-zA-Z]{1,2}(?![a-zA-Z])/, (letters) => unitNamed(letters)?.name ?? letters);
}

function measure(words: string[]): Unit | undefined {
  const factors: { dimension: string; size: Complex; exponent: number }[] = [];
  let [sign, pending] = [1, 1];
  for (const word of words) {
    const [unit, exponent, last] = [unitNamed(word), POWERS.get(word), factors.at(-1)];
    if (word === "per" || word === "/") sign = -1;
    else if (exponent && /^(square|sq|cubic)$/.test(word)) pending = exponent;
    else if (exponent && last) last.exponent *= exponent;
    else if (!unit) break;
    else {
      factors.push({ ...unit, exponent: sign * pending });
      pending = 1;
    }
  }
  // A rate of money is answered as an amount as often as not.
  const kept = factors[0]?.dimension === "dollar" ? factors.slice(0, 1) : factors.slice(0, 4);
  if (kept.length === 0) return undefined;
  return {
    dimension: kept.map(({ dimension, exponent }) => (exponent === 1 ? dimension : dimension + exponent)).join(" "),
    size: kept.reduce((all, { size, exponent }) => multiply(all, power(size, ratio(exponent % 10))), ONE),
  };
}

function wordsOf(suffix: string): string[] {
  const spelled = suffix
    .replace(/(?:°|degrees?) ?(?:(C|[Cc]elsius)|F|[Ff]ahrenheit)$/, (_, celsius) =>
      celsius ? "celsius" : "fahrenheit",
    )
    .replace(/\bmph\b/, "mile per hour")
    .replace(/\b(?:(?:square|sq\.?|cubic) )?units?\b(?: ?\^\{\d\}| squared| cubed)?/, "");
  return spelled.match(/\p{L}+|\^\{\d\}|[/%°¢€]/gu) ?? [];
}

/** Takes a unit and scale words off what may be a number. Undefined when it has neither. */
export function splitUnit(text: string): { number: string; scale: Complex; unit: Unit | undefined } | undefined {
  const [, digits, base] = /^(\d[\dA-F]*|\(\w+\))_\{(\d+)\}$/.exec(text) ?? [];
  if (digits) return { number: digits, scale: ONE, unit: { dimension: `base ${base}`, size: ONE } };
  const currency = /^-? ?([¤€£])/.exec(text)?.[1];
  const rest = currency ? text.replace(currency, "") : text;
  const suffix = SUFFIX.exec(rest)?.[0] ?? "";
  const number = rest.slice(0, rest.length - suffix.length).trim();
  if ((!currency && !suffix) || (/°/.test(suffix) && /\\(sin|cos|tan|cot|sec|csc|pi)|°/.test(number))) return undefined;

  const words = wordsOf(suffix);
  let scale = ONE;
  while (SCALES.has(words[0]?.toLowerCase() ?? ""))
    scale = multiply(scale, ratio(SCALES.get(words.shift()?.toLowerCase() ?? "") ?? 1));
  const [first = ""] = words;
  const isVariable = LIKE_VARIABLES.test(first) && !(PLAIN_NUMBER.test(number) && suffix.startsWith(" "));
  const unit = measure(words);
  const isDoubted = words.some((word) => NO_UNIT.test(word.toLowerCase()) && !(unit && POWERS.has(word)));
  const hasVariable = words.some((word) => /^[b-z]$/.test(word) && !UNITS.has(word));
  const isNoun = suffix.startsWith(" ") && /^[a-z]{3,}$/i.test(first) && isWord(first);
  if (isVariable || hasVariable || isDoubted || (first && !unit && !isNoun && !/^\p{Script=Han}/u.test(first)))
    return undefined;
  const nouns = words.map((word) => word.toLowerCase().replace(/e?s$|e$/, ""));
  return { number, scale, unit: unit ?? (currency ? measure([currency]) : first ? { words: nouns } : undefined) };
}

/** The factors by which an answer's number may be brought to the reference's unit. */
export function conversions(reference: Unit | undefined, answer: Unit | undefined): Complex[] {
  if (reference && answer) {
    if ("size" in reference && "size" in answer)
      return reference.dimension === answer.dimension ? [divide(answer.size, reference.size)] : [];
    if ("size" in reference || "size" in answer) return [];
    const covers = (all: string[], some: string[]): boolean => some.every((word) => all.includes(word));
    return covers(reference.words, answer.words) || covers(answer.words, reference.words) ? [ONE] : [];
  }
  const only = reference ?? answer;
  // Percentages and angles are also plain numbers: 25% is 0.25, and 30° is π/6.
  if (!only || !("size" in only) || !/^(percent|angle)$/.test(only.dimension)) return [ONE];
  return [ONE, reference ? divide(ONE, only.size) : only.size];
}

/** In a vote, `$18`, `18 eggs` and `18°` all stand with 18, and 50% with 0.5. Other measures stand apart. */
export function votingUnit(unit: Unit | undefined): { dimension: string; size: Complex } {
  if (!unit || !("size" in unit)) return { dimension: "", size: ONE };
  if (unit.dimension === "angle") return { dimension: "", size: divide(unit.size, DEGREE) };
  return /^(percent|dollar)$/.test(unit.dimension) ? { dimension: "", size: unit.size } : unit;
}
