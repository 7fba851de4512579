import { type Ballot, brokenReference, excerpt, type Prepare, type Verdict } from "../verifier.ts";
import { areSame, keyOf } from "./compare.ts";
import { type Found, findAnswer } from "./extract.ts";
import { compact, withEscapesMended } from "./notation.ts";
import { inLettersOf } from "./parameters.ts";
import { restates } from "./quantity.ts";
import { MAX_LENGTH, readingsOf, readValue, requireReadable, spelling } from "./read.ts";
import { PastLimit } from "./real.ts";
import { givensOf } from "./salience.ts";
import type { Value } from "./value.ts";

/** One of the answers that a reference accepts. */
interface Accepted {
  spelled: string;
  /** In compact form. */
  text: string;
  readings: Value[];
}

/** A lone capital is taken for a choice wherever the other side allows it. */
const choiceOf = (text: string, letters = /^[A-J]$/): Value[] =>
  letters.test(text) ? [{ kind: "choice", letter: text.toUpperCase() }] : [];

/** The parts of a statement as one text, without those that only say an earlier one again. */
function joined(parts: string[]): string {
  if (parts.length === 1) return spelling(parts[0] as string);
  const distinct = [...new Set(parts)];
  requireReadable(distinct.join(", "));
  const kept: { text: string; value: Value }[] = [];
  for (const text of distinct.map(spelling)) {
    const value = readValue(text);
    const repeats = ({ value: earlier }: { value: Value }): boolean =>
      areSame(earlier, value) || (earlier.kind === "quantity" && value.kind === "quantity" && restates(value, earlier));
    if (!kept.some(repeats)) kept.push({ text, value });
  }
  return kept.map(({ text }) => text).join(", ");
}

function accept(reference: unknown): Accepted {
  if (typeof reference !== "string" && typeof reference !== "number")
    throw brokenReference(
      `The reference must be the answer, as a string or a number, or a list of them.${reference == null ? " There is none." : ""}`,
    );
  try {
    const written = withEscapesMended(`${reference}`);
    const found = findAnswer(written, "marker");
    const text = !found && /\\boxed|####/.test(written) ? "" : joined(found?.parts ?? [written]);
    if (/^[{} ]*$/.test(text))
      throw brokenReference("The reference is empty, or its final answer is empty or cut off. Give the answer.");
    return { spelled: text, text: compact(text), readings: [...readingsOf(text), ...choiceOf(text)] };
  } catch (error) {
    if (!(error instanceof PastLimit)) throw error;
    throw brokenReference(`The reference cannot be computed: ${error.message}. Give a simpler final answer.`);
  }
}

function matches({ spelled, text, readings }: Accepted, given: string): boolean {
  if (compact(given) === text) return true;
  const value = readValue(inLettersOf(spelled, given));
  const values = [value, ...choiceOf(given, /^[A-Ja-d]$/)];
  // Against the equation of a curve, a bare expression is what y equals.
  if (readings[0]?.kind === "relation" && value.kind === "quantity" && value.samples.length > 1 && !given.includes("y"))
    values.push(readValue(`y=${given}`));
  return readings.some((reading) => values.some((each) => areSame(reading, each)));
}

function isAccepted(accepted: Accepted, { parts, earlier = [], phrase }: Found): boolean {
  if (parts.length > 0 && matches(accepted, joined(parts))) return true;
  const [reading] = accepted.readings;
  const all = [...earlier, ...parts];
  const count = reading && "items" in reading ? reading.items.length : 0;
  // The parts of an answer may be equal, and may each have a sentence of their own.
  if (count > 1 && parts.length <= count && all.length >= count)
    return matches(accepted, spelling(all.slice(-count).join(", ")));
  if (reading?.kind !== "words") return false;
  return parts.length <= 1 && !!phrase && phrase.length <= MAX_LENGTH && compact(spelling(phrase)) === accepted.text;
}

function ballotKey({ parts, source }: Found): string | undefined {
  // With no reference to say that words are the answer, a group could agree on "I give up".
  if (source === "sentence" && parts.every((part) => /^[\p{L}'’ ,.!]*$/u.test(part) && /\p{L} \p{L}{2}/u.test(part)))
    return undefined;
  const text = parts.length > 0 ? joined(parts) : "";
  return text ? keyOf(choiceOf(text)[0] ?? readValue(text)) : undefined;
}

export const prepare: Prepare<"math"> = ({ strict, vote }, { prompt, reference }) => {
  const references = vote ? [] : Array.isArray(reference) && reference.length > 0 ? reference : [reference];
  const accepted = references.map(accept);
  const givens = strict ? undefined : givensOf(prompt);
  const missing = strict ? "There is no final answer in \\boxed{}." : "There is no final answer.";

  return {
    check({ text, isCutOff }): Verdict | Ballot {
      // The last sentence of a completion that was cut off is working, not a conclusion.
      const found = findAnswer(text, strict ? "box" : isCutOff ? "marker" : "sentence", givens);
      const answer = found?.parts.join(", ") || null;
      const details = { answer: answer && excerpt(answer), ...(answer && { source: found?.source }) };
      const fail = (reason: string): Verdict | Ballot =>
        vote
          ? { key: undefined, details: { ...details, reason } }
          : { score: 0, passed: false, details: { ...details, reason } };
      if (!found) return fail(missing);
      try {
        if (vote) {
          const key = ballotKey(found);
          return key === undefined ? fail(missing) : { key, details };
        }
        if (accepted.some((each) => isAccepted(each, found)))
          return { score: 1, passed: true, details: { ...details, answer: excerpt(answer ?? found.phrase ?? "") } };
      } catch (error) {
        if (!(error instanceof PastLimit)) throw error;
        return fail(`The answer cannot be computed: ${error.message}.`);
      }
      if (!answer) return fail(missing);
      return fail(
        found.parts.length > 1
          ? "Several answers are given, and together they are not the reference."
          : "The answer differs from the reference.",
      );
    },
  };
};
