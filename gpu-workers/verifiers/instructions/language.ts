// IFEval's detector, langdetect, samples a text's n-grams at random. This weighs all of them, by the same profiles.

import { foldAlphabets } from "./alphabets.ts";
import profiles from "./language-profiles.json" with { type: "json" };

/** langdetect reads no further. */
const READ_CHARACTERS = 10_000;
const ADDRESS = /https?:\/\/[\w.?&~;+=/#-]+|(?<![\w.-])[\w.-]{1,64}@[\w.-]+/g;
const CAPITAL = /\p{Uppercase}/u;

export const LANGUAGES = Object.keys(profiles.languages);

/** For each n-gram, pairs of a language's index and the n-gram's weight in it. */
const weights = new Map<string, number[]>();
for (const [language, byWeight] of Object.values(profiles.languages).entries()) {
  for (const [weight, grams] of Object.entries(byWeight)) {
    for (const gram of grams.split("|")) {
      const pairs = weights.get(gram);
      if (pairs) pairs.push(language, Number(weight));
      else weights.set(gram, [language, Number(weight)]);
    }
  }
}

/** An ISO 639-1 code, or undefined when the text has no letters of a known language. */
export function detectLanguage(text: string): string | undefined {
  const totals = LANGUAGES.map(() => 0);
  for (const gram of gramsIn(readablePart(text))) {
    const pairs = weights.get(gram) ?? [];
    for (let at = 0; at < pairs.length; at += 2) {
      const language = pairs[at] as number;
      totals[language] = (totals[language] as number) + (pairs[at + 1] as number);
    }
  }
  const most = Math.max(...totals);
  return most > 0 ? LANGUAGES[totals.indexOf(most)] : undefined;
}

function readablePart(text: string): string {
  const start = text.slice(0, READ_CHARACTERS).replace(ADDRESS, " ").normalize("NFC");
  const withoutLatin = start.replace(/[A-Za-z]/g, "");
  const others = start.match(/[^\0-\u02ff]/gu)?.length ?? 0;
  // Text in another script often quotes names in Latin letters.
  return foldAlphabets(others > 2 * (start.length - withoutLatin.length) ? withoutLatin : start);
}

function* gramsIn(text: string): Generator<string> {
  for (const word of text.split(/(?<= )/)) {
    if (word === " ") continue;
    const padded = ` ${word}`;
    for (let last = 1; last < padded.length; last++) {
      // The profiles leave out runs of capitals, as acronyms.
      if (CAPITAL.test(padded.charAt(last)) && CAPITAL.test(padded.charAt(last - 1))) continue;
      for (let first = Math.max(0, last - 2); first <= last; first++) yield padded.slice(first, last + 1);
    }
  }
}
