import { z } from "zod";
import { literally } from "../../../shared/patterns.ts";
import { excerpt } from "../verifier.ts";
import { detectLanguage, LANGUAGES } from "./language.ts";
import {
  countBullets,
  countHighlights,
  countPlaceholders,
  dividedParts,
  firstWord,
  hasTitle,
  isJson,
  trimEnd,
} from "./layout.ts";
import { countSentences } from "./sentences.ts";
import {
  anywhere,
  asWholeWord,
  countCapitalWords,
  countMatches,
  countWords,
  isLowerCase,
  isUpperCase,
} from "./words.ts";

/** Says how a text breaks an instruction, if it does. */
export type Rule = (text: string) => string | undefined;

const count = z.int().nonnegative();
const relation = z.enum(["less than", "at least"]);
const phrase = z.string().trim().min(1);
const keyword = phrase.max(1000);
// The spaces around these are part of them.
const keywords = z.array(z.string().max(1000).regex(/\S/, "a keyword cannot be blank")).min(1);
const letter = phrase.refine((text) => [...text].length === 1, "expected one character");

const CONSTRAINED_ANSWERS = ["My answer is yes.", "My answer is no.", "My answer is maybe."];
/** IFEval's own two markers may have a space after a full stop. */
const POSTSCRIPTS = new Map([
  ["P.S.", /p\.\s?s\./gi],
  ["P.P.S", /p\.\s?p\.\s?s/gi],
]);

function kind<Shape extends z.ZodRawShape>(shape: Shape, build: (given: z.output<z.ZodObject<Shape>>) => Rule) {
  return z.object(shape).transform(build);
}

function quoted(text: string): string {
  return JSON.stringify(excerpt(text, 80));
}

function holds(test: (text: string) => boolean, fault: string): Rule {
  return (text) => (test(text) ? undefined : fault);
}

function counted(
  things: string,
  countIn: (text: string) => number,
  comparison: z.output<typeof relation> | "exactly",
  wanted: number,
): Rule {
  return (text) => {
    const found = countIn(text);
    const fits = { "less than": found < wanted, "at least": found >= wanted, exactly: found === wanted }[comparison];
    return fits ? undefined : `The number of ${things} is ${found}, and must be ${comparison} ${wanted}.`;
  };
}

function all(rules: Rule[]): Rule {
  return (text) => rules.reduce<string | undefined>((fault, rule) => fault ?? rule(text), undefined);
}

function finds(pattern: RegExp): (text: string) => boolean {
  return (text) => text.search(pattern) !== -1;
}

function inLanguage(wanted: string): Rule {
  return (text) => {
    const found = detectLanguage(text);
    if (found === undefined) return "The answer has no words to tell its language by.";
    return found === wanted ? undefined : `The language reads as "${found}", and must be "${wanted}".`;
  };
}

function divided(divider: string, wanted: number): Rule {
  return all([
    holds((text) => dividedParts(text, divider) !== undefined, `There is nothing between two ${divider} dividers.`),
    counted(`parts divided by ${divider}`, (text) => dividedParts(text, divider)?.length ?? 0, "exactly", wanted),
  ]);
}

/** Each reads an instruction's kwargs into its rule. */
export const KINDS: Record<string, z.ZodType<Rule>> = {
  "keywords:existence": kind({ keywords }, (given) =>
    all(given.keywords.map((word) => holds(finds(anywhere(word)), `The keyword ${quoted(word)} is missing.`))),
  ),
  "keywords:frequency": kind({ keyword, relation, frequency: count }, (given) => {
    const countIn = (text: string): number => countMatches(text, anywhere(given.keyword));
    return counted(`uses of ${quoted(given.keyword)}`, countIn, given.relation, given.frequency);
  }),
  "keywords:forbidden_words": kind({ forbidden_words: keywords }, (given) =>
    all(
      given.forbidden_words.map((word) =>
        holds((text) => !asWholeWord(word).test(text), `The forbidden word ${quoted(word)} is used.`),
      ),
    ),
  ),
  "keywords:letter_frequency": kind({ letter, let_relation: relation, let_frequency: count }, (given) => {
    const countIn = (text: string): number => text.toLowerCase().split(given.letter.toLowerCase()).length - 1;
    return counted(`uses of ${quoted(given.letter)}`, countIn, given.let_relation, given.let_frequency);
  }),
  "language:response_language": kind({ language: z.enum(LANGUAGES) }, (given) => inLanguage(given.language)),
  "length_constraints:number_sentences": kind({ relation, num_sentences: count }, (given) =>
    counted("sentences", countSentences, given.relation, given.num_sentences),
  ),
  "length_constraints:number_paragraphs": kind({ num_paragraphs: count }, (given) =>
    divided("***", given.num_paragraphs),
  ),
  "length_constraints:number_words": kind({ relation, num_words: count }, (given) =>
    counted("words", countWords, given.relation, given.num_words),
  ),
  "length_constraints:nth_paragraph_first_word": z
    .object({ num_paragraphs: count, nth_paragraph: count.positive(), first_word: keyword })
    .refine((given) => given.nth_paragraph <= given.num_paragraphs, "nth_paragraph cannot exceed num_paragraphs")
    .transform(({ num_paragraphs, nth_paragraph, first_word }) => {
      const countIn = (text: string): number => text.split("\n\n").filter((part) => part.trim()).length;
      return all([
        counted("paragraphs", countIn, "exactly", num_paragraphs),
        holds(
          (text) => firstWord(text.split("\n\n")[nth_paragraph - 1] ?? "") === first_word.toLowerCase(),
          `Paragraph ${nth_paragraph} does not start with ${quoted(first_word)}.`,
        ),
      ]);
    }),
  "detectable_content:number_placeholders": kind({ num_placeholders: count }, (given) =>
    counted("[placeholders]", countPlaceholders, "at least", given.num_placeholders),
  ),
  "detectable_content:postscript": kind({ postscript_marker: keyword }, ({ postscript_marker: marker }) =>
    holds(finds(POSTSCRIPTS.get(marker) ?? anywhere(marker)), `There is no postscript marked ${quoted(marker)}.`),
  ),
  "detectable_format:number_bullet_lists": kind({ num_bullets: count }, (given) =>
    counted("bullet points", countBullets, "exactly", given.num_bullets),
  ),
  "detectable_format:constrained_response": kind({}, () =>
    holds(
      (text) => CONSTRAINED_ANSWERS.some((answer) => text.includes(answer)),
      `The answer has none of ${CONSTRAINED_ANSWERS.map(quoted).join(", ")}.`,
    ),
  ),
  "detectable_format:number_highlighted_sections": kind({ num_highlights: count }, (given) =>
    counted("*highlights*", countHighlights, "at least", given.num_highlights),
  ),
  "detectable_format:multiple_sections": kind({ section_spliter: keyword, num_sections: count }, (given) => {
    const heading = new RegExp(`${literally(given.section_spliter)}\\s?\\p{Nd}+`, "gu");
    const things = `sections headed ${quoted(given.section_spliter)} and a number`;
    return counted(things, (text) => countMatches(text, heading), "at least", given.num_sections);
  }),
  "detectable_format:json_format": kind({}, () => holds(isJson, "The answer is not JSON.")),
  "detectable_format:title": kind({}, () => holds(hasTitle, "There is no <<title>>.")),
  "combination:two_responses": kind({}, () =>
    all([
      divided("******", 2),
      holds((text) => new Set(dividedParts(text, "******")).size === 2, "The two responses are the same."),
    ]),
  ),
  "combination:repeat_prompt": kind({ prompt_to_repeat: phrase }, (given) =>
    holds(
      (text) => text.trim().toLowerCase().startsWith(given.prompt_to_repeat.toLowerCase()),
      "The answer does not start by repeating the request.",
    ),
  ),
  "startend:end_checker": kind({ end_phrase: phrase }, (given) =>
    holds(
      (text) => trimEnd(text.trim(), '"').toLowerCase().endsWith(given.end_phrase.toLowerCase()),
      `The answer does not end with ${quoted(given.end_phrase)}.`,
    ),
  ),
  "startend:quotation": kind({}, () =>
    holds((text) => /^".*"$/s.test(text.trim()), "The answer is not wrapped in double quotes."),
  ),
  "change_case:capital_word_frequency": kind({ capital_relation: relation, capital_frequency: count }, (given) =>
    counted("words in capitals", countCapitalWords, given.capital_relation, given.capital_frequency),
  ),
  "change_case:english_capital": kind({}, () =>
    all([holds(isUpperCase, "The answer is not all in capitals."), inLanguage("en")]),
  ),
  "change_case:english_lowercase": kind({}, () =>
    all([holds(isLowerCase, "The answer is not all in lower case."), inLanguage("en")]),
  ),
  "punctuation:no_comma": kind({}, () => holds((text) => !text.includes(","), "The answer has a comma.")),
};
