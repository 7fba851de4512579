import { ResultError } from "../../shared/errors.ts";
import { formatCount } from "../../shared/limits.ts";
import type { Tokenizer } from "./tokenizer.ts";

export interface LengthLimit {
  max_tokens: number;
  truncate: boolean;
}

export interface Tokenized {
  tokens: Int32Array;
  types: Int32Array;
  isTruncated: boolean;
}

/** Cutting a text disturbs the tokens near the cut, so this many more than the limit are read. */
export const MARGIN_TOKENS = 64;
const FIRST_WINDOW_CHARACTERS = 2 ** 17;

/** Tokenizes one text or a pair. Past the limit it refuses, or keeps the endings, as transformers does from the left. */
export async function tokenizeWithin(
  tokenizer: Tokenizer,
  texts: string[],
  isFramed: boolean,
  limit: LengthLimit,
  opening: number[] = [],
): Promise<Tokenized> {
  const endings = await Promise.all(texts.map((text) => endingOf(tokenizer, text, limit)));
  const encoding = await tokenizer.encode(endings, isFramed);
  const first = isFramed ? [] : opening;
  const tokens = Int32Array.from([...first, ...encoding.getIds()]);
  const types = isFramed ? Int32Array.from(encoding.getTypeIds()) : new Int32Array(tokens.length);
  const excess = excessOf(tokens.length, limit, Infinity);
  if (excess === 0) return { tokens, types, isTruncated: false };

  const owners = isFramed
    ? encoding.getSequenceIds()
    : Array.from(tokens, (_, index) => (index < first.length ? null : 0));
  const lengthOf = (text: number): number => owners.filter((owner) => owner === text).length;
  const toDrop = dropLongestFirst(lengthOf(0), lengthOf(1), excess);
  const isKept = owners.map((owner) => (owner !== 0 && owner !== 1) || toDrop[owner]-- <= 0);
  const keep = (values: Int32Array): Int32Array => values.filter((_, index) => isKept[index]);
  return { tokens: keep(tokens), types: keep(types), isTruncated: true };
}

/** How many tokens to drop to be within the limit. Refuses when that is not asked for, or is more than `droppable`. */
export function excessOf(tokens: number, limit: LengthLimit, droppable: number): number {
  const excess = Math.max(0, tokens - limit.max_tokens);
  if (excess === 0 || (limit.truncate && excess <= droppable)) return excess;
  throw tooLong(`${formatCount(tokens)} tokens, over`, limit, limit.truncate);
}

function tooLong(amount: string, { max_tokens }: LengthLimit, isCutInVain: boolean): ResultError {
  const remedy = isCutInVain
    ? "Cutting the prompt is not enough, and the steps and tokens that are scored are never cut."
    : 'Shorten them, or set "truncate": true in the scorer to score their ending.';
  return new ResultError(
    "input_too_long",
    `The prompt and completion have ${amount} the limit of ${formatCount(max_tokens)}. ${remedy}`,
  );
}

/** An ending of the text that has all the tokens that can be kept. Tokenizing megabytes would take gigabytes. */
export async function endingOf(tokenizer: Tokenizer, text: string, limit: LengthLimit, mayCut = true): Promise<string> {
  const maxCharacters = Math.max(2 ** 20, 64 * limit.max_tokens);
  for (let window = FIRST_WINDOW_CHARACTERS; text.length > window; window *= 2) {
    const ending = text.slice(-window);
    if ((await tokenizer.encode([ending], false)).getLength() > limit.max_tokens + MARGIN_TOKENS) {
      if (limit.truncate && mayCut) return ending;
      throw tooLong("more tokens than", limit, limit.truncate);
    }
    if (window >= maxCharacters) {
      throw new ResultError("input_too_long", `The text has more than ${formatCount(window)} characters. Shorten it.`);
    }
  }
  return text;
}

/** How many tokens each text of a pair loses: the longer is cut first, and keeps the odd token. */
function dropLongestFirst(first: number, second: number, excess: number): [number, number] {
  const room = first + second - excess;
  const shorterKeeps = Math.min(first, second, Math.floor(room / 2));
  const firstKeeps = first > second ? room - shorterKeeps : shorterKeeps;
  return [first - firstKeeps, second - (room - firstKeeps)];
}
