import { RE2JS } from "re2js";
import { messageOf } from "../../../shared/errors.ts";
import { formatCount } from "../../../shared/limits.ts";
import type { OptionsOf } from "../../../shared/schemas/verifiers/table.ts";
import { lastTagged } from "../fences.ts";
import { type Answer, type Ballot, brokenReference, excerpt, type Prepare, type Verdict } from "../verifier.ts";
import { normalForm, unitsOf } from "./normal-form.ts";

const MAX_CHARACTERS = 1_000_000;
const MAX_PATTERN_CHARACTERS = 10_000;
/** A pattern that matches nothing but a position in this text does so in nearly every text. */
const UNRELATED_TEXT = "\uE000";

type Options = OptionsOf<"text">;
/** Gives the best score of an answer over the accepted ones. */
type Measure = (answer: string) => number;

const MATCHES: Record<Options["match"], { measure(accepted: string[], options: Options): Measure; reason: string }> = {
  exact: { measure: exactMeasure, reason: "The answer differs from the reference." },
  contains: { measure: containsMeasure, reason: "The answer does not contain the reference." },
  regex: { measure: regexMeasure, reason: "The answer does not match the pattern." },
  f1: { measure: f1Measure, reason: "The answer's F1 is below the threshold." },
};

export const prepare: Prepare<"text"> = (options, task) => {
  if (options.vote) return { check: (answer) => ballotOf(taggedText(answer), options) };
  const accepted = acceptedIn(task.reference);
  const measure = MATCHES[options.match].measure(accepted, options);
  const read = options.match === "regex" ? textForPatterns(accepted) : taggedText;
  return {
    check(completion): Verdict {
      const text = read(completion);
      const unread = whyUnread(text);
      if (unread) return { score: 0, passed: false, details: unread };
      const score = measure(text);
      const passed = score >= options.pass_threshold;
      return {
        score,
        passed,
        details: { answer: excerpt(text), ...(!passed && { reason: MATCHES[options.match].reason }) },
      };
    },
  };
};

function taggedText({ text }: Answer): string {
  return (lastTagged(text, "answer") ?? text).trim();
}

/** A pattern that names a tag checks the format, and could never match once the tags are gone. */
function textForPatterns(patterns: string[]): (answer: Answer) => string {
  const names = (tag: RegExp): boolean => patterns.some((pattern) => tag.test(pattern));
  if (names(/<\\?\/?(think|thinking|reasoning)>/)) return ({ turns }) => turns.at(-1)?.written.trim() ?? "";
  return names(/<\\?\/?answer>/) ? ({ text }) => text.trim() : taggedText;
}

function whyUnread(text: string): Verdict["details"] | undefined {
  if (text === "") return { answer: null, reason: "The answer is empty." };
  if (text.length <= MAX_CHARACTERS) return undefined;
  return { answer: excerpt(text), reason: `The answer is longer than ${formatCount(MAX_CHARACTERS)} characters.` };
}

function ballotOf(text: string, options: Options): Ballot {
  const unread = whyUnread(text);
  return { key: unread ? undefined : normalForm(text, options), details: unread ?? { answer: excerpt(text) } };
}

function acceptedIn(reference: unknown): string[] {
  const given: unknown[] = Array.isArray(reference) ? reference : [reference];
  if (!given.every((each) => ["string", "number", "boolean"].includes(typeof each))) {
    const found = reference == null ? " There is none." : "";
    throw brokenReference(`The reference must be a string, a number or a list of accepted ones.${found}`);
  }
  const accepted = given.map((each) => `${each}`.toWellFormed()).filter((each) => each.trim() !== "");
  if (accepted.length === 0) throw brokenReference("The reference is empty. Give the answer that should pass.");
  if (accepted.some(({ length }) => length > MAX_CHARACTERS))
    throw brokenReference(`The reference is longer than ${formatCount(MAX_CHARACTERS)} characters. Shorten it.`);
  return accepted;
}

function exactMeasure(accepted: string[], options: Options): Measure {
  const forms = new Set(accepted.map((each) => normalForm(each, options)));
  return (answer) => Number(forms.has(normalForm(answer, options)));
}

function containsMeasure(accepted: string[], options: Options): Measure {
  // Normal forms are well formed, so none has a lone surrogate of its own.
  const divided = (text: string): string => {
    const form = normalForm(text.toWellFormed(), options);
    return options.whitespace === "ignore" ? form : ["", ...unitsOf(form), ""].join("\uD800");
  };
  const parts = accepted.map(divided);
  return (answer) => {
    const whole = divided(answer);
    return Number(parts.some((part) => whole.includes(part)));
  };
}

function regexMeasure(accepted: string[], options: Options): Measure {
  const patterns = accepted.map((source) => {
    const pattern = compile(source, options.ignore_case ? RE2JS.CASE_INSENSITIVE : 0);
    const found = pattern.matcher(UNRELATED_TEXT);
    if (found.find() && found.group() === "")
      throw brokenReference(
        "The pattern matches an empty part of any answer. Anchor it with ^ and $, or require a character.",
      );
    return pattern;
  });
  return (answer) => Number(patterns.some((pattern) => pattern.test(answer)));
}

function compile(source: string, flags: number): RE2JS {
  if (source.length > MAX_PATTERN_CHARACTERS)
    throw brokenReference(`The pattern is longer than ${formatCount(MAX_PATTERN_CHARACTERS)} characters. Shorten it.`);
  try {
    return RE2JS.compile(source, flags | RE2JS.LOOKBEHINDS);
  } catch (error) {
    const remedy = "Use RE2's syntax, which has no look-ahead or back-references.";
    throw brokenReference(`The pattern cannot be run: ${excerpt(messageOf(error))}. ${remedy}`);
  }
}

function f1Measure(accepted: string[], options: Options): Measure {
  const bagOf = (text: string): { size: number; counts: Map<string, number> } => {
    const words = normalForm(text, options).match(/\S+/g) ?? [];
    const counts = new Map<string, number>();
    for (const word of words) counts.set(word, (counts.get(word) ?? 0) + 1);
    return { size: words.length, counts };
  };
  const bags = accepted.map(bagOf);
  return (answer) => {
    const own = bagOf(answer);
    return bags.reduce((best, { size, counts }) => {
      let shared = 0;
      for (const [word, count] of counts) shared += Math.min(count, own.counts.get(word) ?? 0);
      return shared === 0 ? best : Math.max(best, (2 * shared) / (size + own.size));
    }, 0);
  };
}
