import { literally } from "../../../shared/patterns.ts";

// Words and letter case as Python and NLTK see them, since IFEval's checker is written with those.

/** Python's `\w`. It leaves out combining marks, so they split a word. */
const WORD_CHARACTER = "[\\p{L}\\p{N}_]";
const WORD = new RegExp(`${WORD_CHARACTER}+`, "gu");
const STARTS_WORD = new RegExp(`^${WORD_CHARACTER}`, "u");
const ENDS_WORD = new RegExp(`${WORD_CHARACTER}$`, "u");

/** Where NLTK's Treebank tokenizer splits. Hyphens, slashes and single full stops join. */
const TOKEN_GAP = /[\s«“‘„»”’`";@#$%&?!*[\](){}<>]|[:,](?!\d)|\.{2,}|--|''/;
/** It takes "don't", "it's" and "cannot" for two words each. */
const CONTRACTION =
  /(?<=.)(?=(?:'(?:[smd]|ll|re|ve)|n't)'?\.?'?$)|(?<=\bcan)(?=not\b)|(?<=\b(?:gim|lem))(?=me\b)|(?<=\b(?:gon|wan))(?=na\b)|(?<=\bgot)(?=ta\b)/i;

export function countMatches(text: string, pattern: RegExp): number {
  let count = 0;
  for (const _ of text.matchAll(pattern)) count++;
  return count;
}

export function countWords(text: string): number {
  return countMatches(text, WORD);
}

export function countCapitalWords(text: string): number {
  const tokens = text.split(TOKEN_GAP).filter((token) => /\p{Uppercase}/u.test(token));
  return tokens.flatMap((token) => token.split(CONTRACTION)).filter(isUpperCase).length;
}

export function isUpperCase(text: string): boolean {
  return /\p{Uppercase}/u.test(text) && !/[\p{Lowercase}\p{Lt}]/u.test(text);
}

export function isLowerCase(text: string): boolean {
  return /\p{Lowercase}/u.test(text) && !/[\p{Uppercase}\p{Lt}]/u.test(text);
}

/** Finds a keyword in any case, also inside a longer word. */
export function anywhere(keyword: string): RegExp {
  return new RegExp(literally(keyword), "giu");
}

/** Finds a keyword in any case, but not inside a longer word. */
export function asWholeWord(keyword: string): RegExp {
  const before = STARTS_WORD.test(keyword) ? `(?<!${WORD_CHARACTER})` : "";
  const after = ENDS_WORD.test(keyword) ? `(?!${WORD_CHARACTER})` : "";
  return new RegExp(before + literally(keyword) + after, "giu");
}
