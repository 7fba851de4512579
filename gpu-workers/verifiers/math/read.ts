import { depthsOf, enclosure, splitOutside } from "./brackets.ts";
import { areSame } from "./compare.ts";
import { Budget } from "./expression.ts";
import { compact, normalise } from "./notation.ts";
import { readQuantity } from "./quantity.ts";
import { PastLimit } from "./real.ts";
import { joinRanges, type Reader, readRelation, withoutPoint } from "./relations.ts";
import { NUMBER_WORDS } from "./units.ts";
import { INFINITY, interval, intervalsOf, MINUS_INFINITY, type Value } from "./value.ts";

export const MAX_LENGTH = 2000;
const MAX_DEPTH = 24;
const MAX_PARTS = 1000;

const SEPARATOR = /(?:[,;]|\\\\)(?: ?(?:and|or)\b)?| (?:and|or) |[或和]/g;
const GROUPED_DIGITS = /(?<![\d.]|\d,)[1-9]\d{0,2}(?:,\d{3})+(?!\d|,\d)/g;
const MATRIX = /^([^&]*?)\\begin\{(?:[pbB]?matrix|smallmatrix|array\} ?\{[lcr| ]*)\}(.*)\\end\{\w+\}$/;
const CHOICE = /^(?:(?:[Oo]ption|[Cc]hoice) )?(?:\( ?([A-Ja-d]) ?\)|([A-J])(?:[.):]|$))(?:[.:]? (.+))?$/;
const LEAD_IN =
  /^(?:(?:about|approx(?:imately|\.)?|around|roughly|exactly|only|just) |(?![^:]{0,40}\b(?:not|but|except|than)\b)\p{L}{2}[\p{L} ]{0,40}: )/iu;
const REAL_LINE: Value = { kind: "ranges", intervals: [interval(MINUS_INFINITY, INFINITY, "()")] };
const PHRASES: [RegExp, Value][] = [
  [/^\+? ?(\\infty|inf|infinity|infinite|infinitely many)$/i, INFINITY],
  [/^(- ?|negative )(\\infty|inf|infinity)$/i, MINUS_INFINITY],
  [/^(\\emptyset|\\\{ ?\\\}|(the )?empty set|no (real )?solutions?)$/i, { kind: "collection", items: [], isSet: true }],
  [/^(\\mathbb ?\{?R\}?|all real numbers|all reals)$/i, REAL_LINE],
];

class ValueReader implements Reader {
  readonly budget = new Budget();
  #parts = 0;

  readonly read = (text: string): Value => {
    if (++this.#parts > MAX_PARTS) throw new PastLimit("it has more than 1,000 parts");
    return (
      PHRASES.find(([phrase]) => phrase.test(text))?.[1] ??
      this.#list(text) ??
      this.#labelled(text) ??
      (text.includes("=") && !text.includes("\\{") ? this.#bothSigns(text) : undefined) ??
      readRelation(text, this) ??
      this.#union(text) ??
      this.#difference(text) ??
      this.#matrix(text) ??
      this.#bracketed(text) ??
      this.#bothSigns(text) ??
      this.#proportion(text) ??
      readQuantity(text, this.budget) ?? { kind: "words", text: compact(text) }
    );
  };

  /** The two values of `1 \pm x` take its place among the items. */
  #items(parts: string[]): Value[] {
    return parts.flatMap((part) => {
      const value = this.read(part);
      return value.kind === "collection" && !value.isSet ? value.items : [value];
    });
  }

  #list(text: string): Value | undefined {
    const { parts, separators } = splitOutside(text, SEPARATOR);
    if (parts.length === 1) return undefined;
    const items = this.#items(parts.filter(Boolean));
    const isRestated =
      separators.every((each) => each.endsWith("or")) && items.every((each) => areSame(items[0] as Value, each));
    if (items.length <= 1 || isRestated) return items[0];
    return joinRanges(items, separators) ?? { kind: "collection", items, isSet: false };
  }

  #labelled(text: string): Value | undefined {
    const [, bracketed, bare, rest] = CHOICE.exec(text) ?? [];
    const letter = bracketed ?? bare;
    // A lone capital may be a variable, and `(A) (B)` names two choices.
    if (letter && text !== letter && !/^[-+=] |(^| )\(?[A-J](\)|\.|$)/.test(rest ?? ""))
      return { kind: "choice", letter: letter.toUpperCase(), value: rest ? this.read(rest) : undefined };
    const [, word = "", scale = ""] = /^([a-z]+)( hundred| thousand| [mb]illion)?$/i.exec(text) ?? [];
    const number = NUMBER_WORDS.indexOf(word.toLowerCase());
    if (number !== -1) return this.read(number + scale);
    const leadIn = LEAD_IN.exec(text);
    return leadIn ? this.read(text.slice(leadIn[0].length)) : undefined;
  }

  #union(text: string): Value | undefined {
    const { parts } = splitOutside(text, /\\cup(?![a-z])|(?<=[)\]] ?)U(?= ?[([])/g);
    const intervals = parts.length > 1 ? parts.map((part) => intervalsOf(this.read(part))) : [undefined];
    return intervals.every((each) => each !== undefined) ? { kind: "ranges", intervals: intervals.flat() } : undefined;
  }

  #difference(text: string): Value | undefined {
    const { parts } = splitOutside(text, /(?:\\setminus|-) ?(?=\\\{)/g);
    const [set, points] = parts.length === 2 ? parts.map(this.read) : [];
    const intervals = set && points?.kind === "collection" && points.items.reduce(withoutPoint, intervalsOf(set));
    return intervals ? { kind: "ranges", intervals } : undefined;
  }

  #proportion(text: string): Value | undefined {
    const [first, ...rest] = splitOutside(text, /:/g).parts;
    if (rest.length < 2 || /^\d+:\d\d:\d\d$/.test(text)) return undefined;
    const items = rest.map((part) => readQuantity(`\\frac{${part}}{${first}}`, this.budget));
    return items.every((item) => item !== undefined) ? { kind: "tuple", items, brackets: "::" } : undefined;
  }

  #matrix(text: string): Value | undefined {
    const [, factor, cells] = MATRIX.exec(text) ?? [];
    if (cells === undefined || /.[+-]/.test(factor ?? "") || cells.includes("\\end")) return undefined;
    const read = (cell: string): Value => this.read(factor ? `${factor === "-" ? -1 : factor}\\cdot(${cell})` : cell);
    const rows = splitOutside(cells, /\\\\/g).parts.filter(Boolean);
    return { kind: "matrix", rows: rows.map((row) => splitOutside(row, /&/g).parts.map(read)) };
  }

  #bracketed(text: string): Value | undefined {
    const { brackets, inner = "" } = enclosure(text) ?? {};
    if (!brackets) return undefined;
    const { parts } = splitOutside(inner, /[,;]/g);
    if (brackets === "{}") {
      const condition = /^(?:[a-z]|\\[a-z]+) ?(?:∈ ?\\mathbb\{R\} ?)?[|:](.+)$/.exec(inner)?.[1];
      if (condition) return this.read(condition.trim());
      if (parts.length > 1 || text.startsWith("\\"))
        return { kind: "collection", items: this.#items(parts), isSet: true };
    }
    if (parts.length === 1) return /^(\(\)|\[\]|\{\})$/.test(brackets) ? this.read(inner) : undefined;
    return this.#bothSigns(text) ?? { kind: "tuple", items: parts.map(this.read), brackets };
  }

  #bothSigns(text: string): Value | undefined {
    if (!/\\(pm|mp)(?![a-z])/.test(text)) return undefined;
    const signed = (pm: string, mp: string): string => text.replace(/\\pm ?/g, pm).replace(/\\mp ?/g, mp);
    return { kind: "collection", items: [signed("+", "-"), signed("-", "+")].map(this.read), isSet: false };
  }
}

/** In brackets, as in `(2,251,252)`, a comma always separates. */
function withoutDigitGroups(text: string): string {
  const depths = text.includes(",") ? depthsOf(text.replace(/(?<!\\)[{}]/g, " ")) : [];
  return text.replace(GROUPED_DIGITS, (digits, index) => (depths[index] === 0 ? digits.replaceAll(",", "") : digits));
}

export function requireReadable(source: string): void {
  if (source.length > MAX_LENGTH) throw new PastLimit("it is longer than 2,000 characters");
  if (Math.max(...depthsOf(source)) > MAX_DEPTH) throw new PastLimit(`its brackets are more than ${MAX_DEPTH} deep`);
}

/** Checks the limits on length and depth, and gives the normalised text. */
export function spelling(source: string): string {
  requireReadable(source);
  return normalise(source);
}

export const readValue = (text: string): Value => new ValueReader().read(withoutDigitGroups(text));

/** A reference such as `120,240` may be a list too. Its order is kept, since it is more often one number. */
export function readingsOf(text: string): Value[] {
  const mayBeList = /^-?[1-9]\d{0,2}(,[1-9]\d\d)+$/.test(text);
  return mayBeList ? [readValue(text), readValue(`(${text})`)] : [readValue(text)];
}
