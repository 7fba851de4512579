// Replacements for the parts of Ajv that can be slow or wrong on an answer that a policy wrote.
import type { FuncKeywordDefinition, Options } from "ajv";
import { RE2JS } from "re2js";
import { messageOf } from "../../../shared/errors.ts";

const SPACES = String.raw`\t-\r \xa0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000\ufeff`;
const NOT_SPACES = String.raw`\x00-\x08\x0e-\x1f!-\x9f\xa1-\u167f\u1681-\u1fff\u200b-\u2027\u202a-\u202e\u2030-\u205e\u2060-\u2fff\u3001-\ufefe\uff00-\u{10ffff}`;

/** Spells out what ECMAScript, whose patterns schemas use, reads otherwise than RE2. */
function inRe2Syntax(pattern: string): string {
  let isInClass = false;
  const explicit = pattern.replace(/\\[pP]\{(?:Script|sc|General_Category|gc)=|\\[\s\S]|[[\].]/g, (token) => {
    if (token === "[" && isInClass) return "\\[";
    if (token === "[" || token === "]") isInClass = token === "[";
    if (/^\\[1-9k]/.test(token)) throw new SyntaxError("it has a back-reference");
    if (token === "." && !isInClass) return String.raw`[^\n\r\u2028\u2029]`;
    const ranges = token === "\\s" ? SPACES : token === "\\S" && NOT_SPACES;
    if (ranges) return isInClass ? ranges : `[${ranges}]`;
    return token === "\\Z" ? "\\z" : token.slice(0, 3);
  });
  return RE2JS.translateRegExp(explicit);
}

export const linearRegExp: NonNullable<NonNullable<Options["code"]>["regExp"]> = Object.assign(
  (pattern: string) => {
    try {
      const compiled = RE2JS.compile(inRe2Syntax(pattern), RE2JS.LOOKBEHINDS);
      // Ajv tells patterns apart by `toString`.
      return { test: (text: string) => compiled.test(text), toString: () => pattern };
    } catch (error) {
      throw new SyntaxError(`a pattern cannot be run in linear time (${messageOf(error)})`);
    }
  },
  { code: "linearRegExp" },
);

/** Equal exactly for equal JSON values. */
function canonical(value: unknown): string {
  if (typeof value !== "object" || value === null) return JSON.stringify(value);
  if (Array.isArray(value)) return `[${value.map(canonical)}]`;
  return `{${Object.entries(value)
    .map(([name, each]) => `${JSON.stringify(name)}:${canonical(each)}`)
    .sort()}}`;
}

function isAmong(values: unknown[]): (value: unknown) => boolean {
  const allowed = new Set(values.map(canonical));
  return (value) => allowed.has(canonical(value));
}

/** As decimals, since in binary 19.99 is no multiple of 0.01. */
function isMultiple(value: number, divisor: number): boolean {
  const [own, unit] = [decimalOf(value), decimalOf(divisor)];
  const least = Math.min(own.exponent, unit.exponent);
  const scaled = ({ digits, exponent }: typeof own): bigint => digits * 10n ** BigInt(exponent - least);
  return scaled(own) % scaled(unit) === 0n;
}

function decimalOf(value: number): { digits: bigint; exponent: number } {
  const [mantissa = "", power] = value.toExponential().split("e");
  const [whole = "", fraction = ""] = mantissa.split(".");
  return { digits: BigInt(whole + fraction), exponent: Number(power) - fraction.length };
}

/** Ajv's own equality throws on an object with the key "valueOf", and its `uniqueItems` compares every pair. */
export const KEYWORDS: (FuncKeywordDefinition & { keyword: string })[] = [
  {
    keyword: "const",
    compile: (value: unknown) => isAmong([value]),
    error: { message: ({ schema }) => `must be ${canonical(schema)}` },
  },
  {
    keyword: "enum",
    compile: isAmong,
    error: { message: ({ schema }) => `must be one of ${canonical(schema)}` },
  },
  {
    keyword: "uniqueItems",
    type: "array",
    compile: (isAsked: boolean) => (items: unknown[]) =>
      !isAsked || new Set(items.map(canonical)).size === items.length,
    error: { message: "must NOT have duplicate items" },
  },
  {
    keyword: "multipleOf",
    type: "number",
    compile: (divisor: number) => (value: number) => isMultiple(value, divisor),
    error: { message: ({ schema }) => `must be a multiple of ${schema}` },
  },
];
