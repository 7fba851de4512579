// Finds values in sentences. Its input is the short end of a completion.
import { type Givens, mainValue, predicate, type Stretch, soleBold } from "./salience.ts";
import { isChanged, isDenied, leadsToValue } from "./stance.ts";

const MATH = String.raw`\$\$[^$]+\$\$|\\\[[^]+?\\\]|\\\([^]+?\\\)|(?<!\\)\$(?![\d,.]+ [a-z]{2})[^$\n]+\$(?!\d)`;
const SENTENCE_END = new RegExp(
  String.raw`${MATH}|((?<!\b[A-J]|\bsq|\bapprox|\b[ap]\.m)[.?](?=\s|$)|(?<![\d)]|\b[a-z] ?|\d )!|(?<=(?:^|[a-z:]) \$?[\d,.]{1,20})!(?=\s+[A-Z]|\s*$)|[\n。])`,
  "g",
);
/** A run of symbols that holds a digit or a command, such as `$1,200`, `3/4` or `2x`. */
const TERM = String.raw`(?<![^\s*=:])(?=[^\s=]*[\d\\π])(?![a-zA-Z]{2,}-)[^\s=]+`;
const OPERATOR = " (?:[-+*/×^<>≤≥≠]|[<>]=) ";
const OPERAND = String.raw`(?:${TERM}|[a-z]\b)`;
const FORMULA = String.raw`(?:\b[a-z]${OPERATOR}${OPERAND}|${TERM})(?:${OPERATOR}${OPERAND}| (?=\\)${TERM}| \d+/\d+| \d{3}\b)*`;
const VALUE = new RegExp(String.raw`${MATH}|${FORMULA}|\([A-J]\)|(?<=[Oo]ption |[Cc]hoice )[A-J]\b`, "g");
const CLAUSE = /,? \b(?:because|since|which|as|when|where|if|for|after|given|so|that|with)\b/i;
const ALTERNATIVE = /\b(?:or|maybe|perhaps|possibly|alternatively|either|between|otherwise|else)\b|或/i;
const CONDITION = /\b(?:if|otherwise|for (?:[b-z]|even|odd))\b/;
const EMPHASIS = /(?<![\w)])\*+(?=\S)|(?<=[^\s*])\*+(?![\w(*])/g;
const BOLD = /(?<![\w)])\*\*(?!\s|Step|Case|Part)[^*]*[^*\s:]\*\*(?!:)/g;
/** A value that holds in one case only, as in "if n is even, otherwise 7". */
const ONE_CASE =
  /^[\s$*,)\]\\]*(?:text[{ ]*)?(?:(?:if|when|unless|for)\b[^.\n]*?(?:\b(?:otherwise|else)\b|(?:\band|\bbut|[,;]) \$?-?\d[\d./]*\$? (?:if|when|for)\b)|otherwise,? \$?-?\d)[^.\n]*/;
/** Working in brackets after a result, as in `$18 (9 × $2)`. */
const REMARK = /(?<=\d|\d \p{L}{3,20}) \([^()]*(?:[=×*]|[a-z]{3} )[^()]*\)$/u;
const AFTER_A_UNIT = /^(?:and|or|is|are|was|were|to|of|in|on|at|by|the|an?|from|more|than|each|every|will|but)$/;

export function sentencesOf(text: string): string[] {
  const sentences: string[] = [];
  let start = 0;
  for (const { 0: found, 1: end, index } of text.matchAll(SENTENCE_END)) {
    // A full stop may be inside the formula that ends the sentence.
    if (end === undefined && !/\.\s?(\$|\\[)\]])\$?$/.test(found)) continue;
    sentences.push(text.slice(start, end === undefined ? index + found.length : index));
    start = index + found.length;
  }
  return [...sentences, text.slice(start)].map((each) => each.trim()).filter((each) => /[^\s*#_`-]/.test(each));
}

export const wordsIn = (text: string): string[] => text.match(/(?<![\\\p{L}])\p{L}{2,}/gu) ?? [];

/** Whether it reads as a formula, and so needs no search for values. */
export function isFormula(text: string): boolean {
  const outside = text.replace(new RegExp(MATH, "g"), " ").replace(/\\[a-z]+ ?\{[^{}]*\}/g, " ");
  const isMath = /^(?:and|or|sqrt|pi|ln|log|exp|inf|(?:arc)?(?:sin|cos|tan|cot|sec|csc)|[a-dp-rw-z]{2,3}|[A-Z]{2,3})$/;
  return wordsIn(outside).every((word) => isMath.test(word) && word !== "was");
}

function unitAfter(text: string): string {
  const words = /^\**((?: [\p{L}/²³]+(?:\^\d)?){1,3})/u.exec(text)?.[1]?.trim().split(" ") ?? [];
  const end = words.findIndex((word) => AFTER_A_UNIT.test(word) || CLAUSE.test(` ${word}`));
  return ["", ...words.slice(0, end === -1 ? undefined : end)].join(" ");
}

/** Where the bold stretches lie once the marks of emphasis are taken out. */
function boldIn(marked: string): Stretch[] {
  const marks = [...marked.matchAll(EMPHASIS)];
  const shifted = (at: number): number =>
    marks.reduce((left, mark) => left - (mark.index < at ? mark[0].length : 0), at);
  return [...marked.matchAll(BOLD)].map(({ 0: found, index }) => ({
    index: shifted(index),
    end: shifted(index + found.length),
  }));
}

/** The values that a sentence puts forward: one, or several that it lists or offers as alternatives. */
export function valuesIn(sentence: string, isAnnounced: boolean, givens: Givens = new Set()): string[] {
  const marked = sentence
    .replace(/<<[^<>]*>>/g, "")
    .replace(/\s+/g, " ")
    .replace(/["“”]/g, "")
    .replace(/(?<=\d) and a half\b/g, " 1/2")
    .replace(/(?<=\d) minus (?=\d)/g, " - ")
    .replace(/(?<=(?:\b(?:is|be|are)|=) )- (?=\d)/g, "-")
    .replace(/\b(?:minus|negative) (\*{0,2}(?:\$(?=[^$]*\$)|\\\( ?)?)(?=\$?[\d\\.])/gi, "$1-")
    .replace(REMARK, (remark) => (ALTERNATIVE.test(remark) ? remark : ""));
  const text = marked.replace(EMPHASIS, "");
  const [claim = ""] = isAnnounced ? text.split(CLAUSE) : [text];
  const isSole = ![ALTERNATIVE, ONE_CASE].some((pattern) => pattern.test(text.slice(claim.length)));
  if (isFormula(claim) && claim.trim() !== "" && isSole) return isDenied(text, 0, claim.length) ? [] : [claim.trim()];
  const values = [...text.matchAll(VALUE)].map(({ 0: found, index }) => {
    const value = found.replace(/[,;:]$/, "");
    const end = index + value.length;
    const name = /(?<=^|[a-z,:] )[a-z] = $/.exec(text.slice(Math.max(0, index - 8), index))?.[0] ?? "";
    return { index, end, text: name + value + unitAfter(text.slice(end)) };
  });
  const letter = isAnnounced && /^(?:option |choice )?\(?[A-J][).:] /i.test(text);
  if (letter && !ALTERNATIVE.test(text)) return [text];
  const isStatedFirst = claim.length < text.length && (values[0]?.index ?? 0) < claim.length;
  const announced = isAnnounced ? ((isStatedFirst ? undefined : predicate(text, values)) ?? values[0]) : undefined;
  const own = soleBold(text, values, boldIn(marked)) ?? announced ?? mainValue(text, values, givens);
  if (!own || isDenied(text, own.index, own.end) || isChanged(text, own.index)) return [];
  const chosen = values.indexOf(own);
  const lead = text.slice(0, own.index).split(/=|\b(?:is|are|equals)\b/);
  if (isAnnounced && chosen === 0 && lead.length === 1 && !leadsToValue(lead.join(""))) return [];

  const isJoined = (index: number): boolean => {
    const [before, after] = [values[index], values[index + 1]];
    if (!before || !after) return false;
    const gap = text.slice(before.end, after.index);
    const isConditional = CONDITION.test(gap) && CONDITION.test(text.slice(after.end));
    // A comma joins "3 cows, 4 cows", but not "of 30 cows, 4 died".
    const [, noun = "", link] = /^( \p{L}+)??(,? and| to|[,;]|) (?:[a-z] ?= ?)?$/u.exec(gap) ?? [];
    const isListed =
      link !== undefined && (!noun || /and|to/.test(link) || (link !== "" && text.startsWith(noun, after.end)));
    return isConditional || ALTERNATIVE.test(gap) || isListed;
  };
  let [first, last] = [chosen, chosen];
  while (isJoined(first - 1)) first--;
  while (isJoined(last)) last++;
  return values.slice(first, last + 1).map((value) => value.text);
}

/** What a text that follows an answer offers in its place, as in `, or maybe 4`. */
export function alternativesAfter(text: string): string[] {
  const [cases] = ONE_CASE.exec(text) ?? [];
  if (cases) return [cases.replace(/^[^a-z]+/, "")];
  const [opening] = /^[\s$*.,;()\]\\]*(?:(?:text|quad)[{ ]*)?(?:or|maybe|perhaps|possibly)\b[\s,}]*/i.exec(text) ?? [];
  const [sentence = ""] = opening ? sentencesOf(text.slice(opening.length)) : [];
  if (/^(?:about|approx|around|roughly|equivalently|in )/.test(sentence)) return [];
  const offered = sentence.replace(/^([^(]*)\)$/, "$1");
  const values = valuesIn(offered, true);
  // A hedge counts whatever words lead up to it.
  return values.length > 0 ? values : valuesIn(offered, false);
}

/** The number in `3 or ` or `3 if n is odd, otherwise `, just before an answer. */
export function alternativesBefore(text: string): string[] {
  return (
    /(?<=\b(?:is|be|either|are) |^)\$?(-?\d[\d./]*)\$?,? (?:or|if [^.\n]*\b(?:otherwise|else),?) [\s$\\([]*$/
      .exec(text)
      ?.slice(1) ?? []
  );
}
