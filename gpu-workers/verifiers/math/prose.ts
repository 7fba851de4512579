// Finds values in sentences. Its input is the short end of a completion.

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
const ASIDE =
  / (?:after|for|in|on|over|during|per|with|by|when|of(?= the)) (?:the |all |each of the )?\$?\d[\d,.]*(?: [\p{L}-]+){0,2}$/u;
const ALTERNATIVE = /\b(?:or|maybe|perhaps|possibly|alternatively|either|between|otherwise|else)\b|或/i;
const DENIAL = /(?:\b(?:not|never|cannot)|n't)(?: be| equal| equal to)? $|\b(?:than|least|most|root of|sqrt|twice) $/i;
/** Working in brackets after a result, as in `$18 (9 × $2)`. */
const REMARK = /(?<=\d|\d \p{L}{3,20}) \([^()]*(?:[=×*]|[a-z]{3} )[^()]*\)$/u;
const COPULA = /=|\b(?:is|are|was|were|be|equals)\b/g;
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

/** The values that a sentence puts forward: one, or several that it lists or offers as alternatives. */
export function valuesIn(sentence: string, isAnnounced: boolean): string[] {
  const text = sentence
    .replace(/<<[^<>]*>>/g, "")
    .replace(/\s+/g, " ")
    .replace(/["“”]/g, "")
    .replace(/(?<=\d) and a half\b/g, " 1/2")
    .replace(/(?<=(?:\b(?:is|be|are)|=) )(?:- |minus |negative )(?=\d)/g, "-")
    .replace(REMARK, (remark) => (ALTERNATIVE.test(remark) ? remark : ""))
    .replace(/(?<![\w)])\*+(?=\S)|(?<=[^\s*])\*+(?![\w(*])/g, "");
  const [claim = ""] = isAnnounced ? text.split(CLAUSE) : [text];
  if (isFormula(claim) && claim.trim() !== "" && !ALTERNATIVE.test(text.slice(claim.length))) return [claim.trim()];
  const values = [...text.matchAll(VALUE)].map(({ 0: found, index }) => {
    const value = found.replace(/[,;:]$/, "");
    const end = index + value.length;
    const name = /(?<=^|[a-z,:] )[a-z] = $/.exec(text.slice(Math.max(0, index - 8), index))?.[0] ?? "";
    return { index, end, text: name + value + unitAfter(text.slice(end)) };
  });
  const letter = isAnnounced && /^(?:option |choice )?\(?[A-J][).:] /i.test(text);
  if (letter && !ALTERNATIVE.test(text)) return [text];
  const copula = [...text.matchAll(COPULA)].findLast(
    ({ index }) =>
      !values.some((each) => each.index < index && index < each.end) && index < (values.at(-1)?.index ?? 0),
  );
  const isStatedFirst = isAnnounced && claim.length < text.length && (values[0]?.index ?? 0) < claim.length;
  const from = isStatedFirst || (isAnnounced && !copula) ? 0 : copula?.index;
  // In "She has 42 apples after 3 days", the last number is not the answer.
  const asideAt = ASIDE.exec(text)?.index ?? text.length;
  const main = values.findLastIndex(({ index }) => index < asideAt);
  const chosen =
    from === undefined ? (main === -1 ? values.length - 1 : main) : values.findIndex(({ index }) => index >= from);
  const own = values[chosen];
  if (!own || DENIAL.test(text.slice(Math.max(0, own.index - 24), own.index))) return [];

  const isJoined = (index: number): boolean => {
    const [before, after] = [values[index], values[index + 1]];
    if (!before || !after) return false;
    const gap = text.slice(before.end, after.index);
    const isConditional = /\bif\b/.test(gap) && /\b(?:if|otherwise)\b/.test(text.slice(after.end));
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
  const [opening] = /^[\s$*.,;()\]\\]*(?:(?:text|quad)[{ ]*)?(?:or|maybe|perhaps|possibly)\b[\s,}]*/i.exec(text) ?? [];
  const [sentence = ""] = opening ? sentencesOf(text.slice(opening.length)) : [];
  if (/^(?:about|approx|around|roughly|equivalently|in )/.test(sentence)) return [];
  return sentence ? valuesIn(sentence.replace(/^([^(]*)\)$/, "$1"), true) : [];
}

/** The number in `3 or `, just before an answer. */
export function alternativesBefore(text: string): string[] {
  return /(?<=\b(?:is|be|either|are) |^)\$?(-?\d[\d./]*)\$?,? or [\s$\\([]*$/.exec(text)?.slice(1) ?? [];
}
