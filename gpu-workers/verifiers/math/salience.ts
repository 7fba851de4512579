// Chooses, among the values of a sentence, the one that it is about. The reference has no part in the choice.
import type { Task } from "../verifier.ts";

export interface Stretch {
  index: number;
  end: number;
}

export interface Mention extends Stretch {
  text: string;
}

/** The numbers that the question gave. */
export type Givens = ReadonlySet<number>;

const QUESTION_TAIL = 4000;
const NUMBER = /\d+(?:,\d{3})*(?:\.\d+)?/g;
const COPULA = /=|\b(?:is|are|was|were|be|equals)\b/g;
const MAIN_VERB = String.raw`\b(?:is|are|was|were|equals|will|would|takes|costs|gives|needs|requires|leaves|yields)\b`;
/**
 * Each runs to its comma. Those that can sit inside a subject also end at the main verb. A closing
 * ", which is 5" is no aside, but the result.
 */
const SUBORDINATE = new RegExp(
  [
    String.raw`(?:\b(?:because|since|although)|, which(?! (?:is|equals) \S+$))\b.*?(?=[,;] |$)`,
    String.raw`\b(?:if|when|while|given|assuming)\b.*?(?=[,;] |(?<=[\d$)] )${MAIN_VERB}|$)`,
    String.raw`\b(?:(?:by|after|before|from|without) \p{L}+ing|to (?!(?:be|get|obtain|give|make|find|yield|an?|the|about|approximately)\b)\p{L}{2,})\b.*?(?=[,;] |[=:]|${MAIN_VERB}|$)`,
  ].join("|"),
  "giu",
);
/** In "She has 42 apples after 3 days", the last number is not the answer. */
const ASIDE =
  / (?:after|for|in|on|at|over|during|per|with|by|when|of(?= the)) (?:the |all |each of the )?\$?\d[\d,.]*(?: [\p{L}-]+){0,2}$/u;

const numbersIn = (text: string): number[] => (text.match(NUMBER) ?? []).map((each) => +each.replaceAll(",", ""));
const isIn = (at: number, stretches: Stretch[]): boolean => stretches.some(({ index, end }) => index <= at && at < end);

export function givensOf(prompt: Task["prompt"]): Givens {
  const content = typeof prompt === "string" ? prompt : prompt.findLast(({ role }) => role === "user")?.content;
  const text = Array.isArray(content) ? content.map((part) => ("text" in part ? part.text : "")).join(" ") : content;
  return new Set(numbersIn((text ?? "").slice(-QUESTION_TAIL)));
}

/** Those that pass, or all when none does. */
function preferring(values: Mention[], test: (value: Mention) => boolean): Mention[] {
  const passing = values.filter(test);
  return passing.length > 0 ? passing : values;
}

/** The only value in bold, unless a calculation goes on from it. */
export function soleBold(text: string, values: Mention[], bold: Stretch[]): Mention | undefined {
  const [only, other] = values.filter(({ index }) => isIn(index, bold));
  return only && !other && !/^[^a-z]*=/.test(text.slice(only.end)) ? only : undefined;
}

/** The first value after the last "is" or "=" that has one after it. */
export function predicate(text: string, values: Mention[], skipped: Stretch[] = []): Mention | undefined {
  const copula = [...text.matchAll(COPULA)].findLast(
    ({ index }) => index < (values.at(-1)?.index ?? 0) && !isIn(index, values) && !isIn(index, skipped),
  );
  return copula && values.find(({ index }) => index >= copula.index);
}

export function mainValue(text: string, values: Mention[], givens: Givens): Mention | undefined {
  const clauses = [...text.matchAll(SUBORDINATE)].map(({ 0: found, index }) => ({ index, end: index + found.length }));
  const main = values.filter(({ index }) => !isIn(index, clauses));
  if (main.length === 0 && /^(?:if .*,|suppos|assum)/i.test(text)) return undefined;
  const stated = main.length > 0 ? predicate(text, main, clauses) : predicate(text, values);
  const isGiven = (value: Mention): boolean => {
    const [only, other] = numbersIn(value.text);
    return only !== undefined && other === undefined && givens.has(only);
  };
  const asideAt = ASIDE.exec(text)?.index ?? text.length;
  const fresh = preferring(main.length > 0 ? main : values, (value) => !isGiven(value));
  return stated ?? preferring(fresh, ({ index }) => index < asideAt).at(-1);
}
