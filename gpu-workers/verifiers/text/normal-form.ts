import type { OptionsOf } from "../../../shared/schemas/verifiers/table.ts";

type Options = OptionsOf<"text">;

const WRAPPERS = ["**", '"', "'", "`", "*"];
const SENTENCE_MARKS = ".,;:!?。，、；：！？";
/** Unicode's punctuation, and the symbols that ASCII counts as such. */
const ANY_PUNCTUATION = /[\p{P}$+<=>^`|~]/gu;
const ARTICLE = /(?<!\S)(?:an?|the)\s+(?=\S)/gi;

/** Scripts that put no spaces between words. */
const UNSPACED = String.raw`\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}`;
const LETTER = String.raw`(?![${UNSPACED}])[\p{L}\p{M}\p{N}]`;
const NUMBER_START = String.raw`(?<!${LETTER})(?:-\.?|\.)(?=\d)`;
const INSIDE_WORD = String.raw`(?<=\d)[.,:/^](?=\d)|(?<=\p{L})'(?=t\b)|(?<=${LETTER})_(?=${LETTER})`;
const WORD_END = `(?:[+#]{1,2}(?![+#]|${LETTER}))?`;
const UNIT = new RegExp(`(?:${NUMBER_START})?(?:${LETTER}|${INSIDE_WORD})+${WORD_END}|[^]`, "gu");

/** Texts that the options count as the same have the same normal form. */
export function normalForm(written: string, options: Options): string {
  let text = withUnicode(written, options.unicode).trim();
  if (options.ignore_case ?? true) text = text.toLowerCase();
  // An answer that is all punctuation, such as "?" or "<", is kept rather than made equal to every other such.
  text = withPunctuation(text, options).trim() || text;
  if (options.ignore_articles ?? options.match === "f1") text = text.replace(ARTICLE, "");
  return options.whitespace === "keep" ? text : text.replace(/\s+/g, options.whitespace === "collapse" ? " " : "");
}

/** Words, whole numbers and single marks. A text contains another only along these, so 15 and -5 do not contain 5. */
export function unitsOf(text: string): string[] {
  return text.match(UNIT) ?? [];
}

function withUnicode(text: string, unicode: Options["unicode"]): string {
  if (unicode === "keep") return text;
  const plain = text.replace(/[‘’]/g, "'").replace(/[“”]/g, '"').replaceAll("−", "-");
  if (unicode === "canonical") return plain.normalize("NFC");
  if (unicode === "compatible") return plain.normalize("NFKC");
  return plain
    .normalize("NFKD")
    .replace(/(?<=\p{L})[\u0300-\u036f]+/gu, "")
    .normalize("NFC");
}

function withPunctuation(text: string, { punctuation, match }: Options): string {
  if (punctuation === "keep") return text;
  if (punctuation === "ignore") return text.replace(ANY_PUNCTUATION, "");
  const words = unwrapped(withoutEndMarks(text)).replace(/\S+/g, (word) =>
    withoutEndMarks(unwrapped(withoutEndMarks(word))),
  );
  // SQuAD's F1 drops these too, and among the words of an answer they carry no meaning.
  return match === "f1" ? words.replace(/(?<=\p{L})[-.'](?=\p{L})|(?<!\S)[("]|[)"](?!\S)/gu, "") : words;
}

/** Takes off the quotes or Markdown's emphasis around the whole text. */
function unwrapped(text: string): string {
  let inner = text;
  for (const mark of WRAPPERS) {
    const inside = inner.slice(mark.length, -mark.length);
    if (inner.startsWith(mark) && inner.endsWith(mark) && inside && !inside.includes(mark)) inner = inside;
  }
  return inner;
}

function withoutEndMarks(text: string): string {
  let end = text.length;
  while (end > 0 && SENTENCE_MARKS.includes(text.charAt(end - 1))) end--;
  // After a number, a bracket or a lone letter, an exclamation mark may be a factorial.
  if (/(?:[\d)]|(?<!\p{L})[a-z])$/iu.test(text.slice(Math.max(0, end - 2), end))) while (text[end] === "!") end++;
  // Dots after a digit may continue a decimal.
  if (/\d/.test(text.charAt(end - 1)) && text.startsWith("...", end)) end += 3;
  // Marks that follow no word, as in "a ? b : c", are not a sentence's.
  return end === 0 || /\s/.test(text.charAt(end - 1)) ? text : text.slice(0, end);
}
