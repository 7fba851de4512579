// The graded scores of ToolRL and SLCA.

import { sum } from "../../../shared/arithmetic.ts";
import { TOOLRL_LOWEST } from "../../../shared/schemas/verifiers/tool-calls.ts";
import type { Call } from "./calls.ts";
import { EXACT } from "./compare.ts";

/** How near a reference's call is to the one paired with it. */
interface Likeness {
  keyJaccard: number;
  equalValues: number;
  valueShare: number;
}

const UNPAIRED: Likeness = { keyJaccard: 0, equalValues: 0, valueShare: 0 };

/** From -3 to 3. */
export function toolrlCorrectness(wanted: Call[], given: Call[]): number {
  const names = jaccard(sharedNames(wanted, given), wanted.length, given.length);
  const earned = names + sum(pairUp(wanted, given).map(points));
  const most = 1 + sum(wanted.map((call) => 1 + Object.keys(call.arguments).length));
  return (6 * earned) / most + TOOLRL_LOWEST;
}

/** Which parts a text has, if it is laid out as ToolRL asks: reasoning, then calls or a response or both. */
export function toolrlLayout(written: string): { hasCalls: boolean; hasResponse: boolean } | undefined {
  const text = written.trim();
  const thoughtEnd = text.indexOf("</think>");
  if (!text.startsWith("<think>") || thoughtEnd === -1) return undefined;
  // Tags alternate with the text around them.
  const pieces = text.slice(thoughtEnd + "</think>".length).split(/(<\/?(?:tool_call|response)>)/, 10);
  const hasCalls = pieces[1] === "<tool_call>";
  if (hasCalls) {
    const [gap, , lines = "", closing] = pieces.splice(0, 4);
    if (gap !== "\n" || !lines.startsWith("\n") || !lines.endsWith("\n") || closing !== "</tool_call>")
      return undefined;
  }
  const [gap, opening, , closing, rest] = pieces;
  const hasResponse = gap === "\n" && opening === "<response>" && closing === "</response>" && rest === "";
  const isComplete = hasResponse ? pieces.length === 5 : hasCalls && pieces.length === 1 && gap === "";
  return isComplete ? { hasCalls, hasResponse } : undefined;
}

/** From 0 to 1, with its terms. A call that cannot be read costs the format term, and counts as a call. */
export function slcaScore(wanted: Call[], given: Call[], unreadable: number) {
  const pairs = pairUp(wanted, given);
  const made = given.length + unreadable;
  const isRightlySilent = wanted.length + made === 0;
  const mean = (term: keyof Likeness): number => sum(pairs.map((pair) => pair[term])) / Math.max(1, pairs.length);
  const terms = {
    format: Number(unreadable === 0 && (made > 0 || isRightlySilent)),
    name_f1: isRightlySilent ? 1 : (2 * sharedNames(wanted, given)) / (wanted.length + made),
    key_jaccard: isRightlySilent ? 1 : mean("keyJaccard"),
    equal_values: isRightlySilent ? 1 : mean("valueShare"),
    // An empty tag would otherwise earn this term for nothing.
    same_count: Number(given.length === wanted.length && unreadable === 0),
  };
  const percent =
    10 * terms.format + 25 * terms.name_f1 + 15 * terms.key_jaccard + 20 * terms.equal_values + 30 * terms.same_count;
  return { score: percent / 100, terms };
}

/** Each of the reference's calls in turn takes the best unused call of its name, as in ToolRL's code. */
function pairUp(wanted: Call[], given: Call[]): Likeness[] {
  const unused = new Set(given);
  return wanted.map((one) => {
    let [best, taken] = [UNPAIRED, undefined as Call | undefined];
    for (const call of unused) {
      const likeness = call.name === one.name ? likenessOf(one, call) : UNPAIRED;
      if (points(likeness) > points(best)) [best, taken] = [likeness, call];
    }
    if (taken) unused.delete(taken);
    return best;
  });
}

function likenessOf({ arguments: wanted }: Call, { arguments: given }: Call): Likeness {
  const keys = Object.keys(wanted);
  const shared = keys.filter((key) => Object.hasOwn(given, key));
  const equalValues = shared.filter((key) => EXACT.accepts(wanted[key], given[key])).length;
  const keyJaccard = jaccard(shared.length, keys.length, Object.keys(given).length);
  return { keyJaccard, equalValues, valueShare: keys.length > 0 ? equalValues / keys.length : 1 };
}

function points({ keyJaccard, equalValues }: Likeness): number {
  return keyJaccard + equalValues;
}

function sharedNames(wanted: Call[], given: Call[]): number {
  const uses = (calls: Call[], name: string): number => calls.filter((call) => call.name === name).length;
  const names = new Set(wanted.map(({ name }) => name));
  return sum([...names].map((name) => Math.min(uses(wanted, name), uses(given, name))));
}

function jaccard(shared: number, first: number, second: number): number {
  return first + second === 0 ? 1 : shared / (first + second - shared);
}
