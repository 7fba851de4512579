import {
  assistantSpans,
  withoutLeadingDelimiters,
  withoutTrailingDelimiters,
} from "../../shared/conversation/markup.ts";
import { ResultError } from "../../shared/errors.ts";

/** A shorter overlap of a prompt's end and a query's start could be chance. */
const MIN_OVERLAP = 32;
/** More than a policy's context holds. */
const MAX_OVERLAP = 2 ** 21;
/** A special token that is not in our tables. It shows that a query is more than a response. */
const UNKNOWN_OPENING = /^(<[|｜][^\s<>]{1,40}[|｜]>|\[[A-Za-z_]{3,20}\])/;

export interface Split {
  prompt: string;
  response: string;
}

/**
 * Finds the response in OpenRLHF's query, which is the prompt's tokens and the response's, decoded together.
 * The prompt says where it starts, so that markup which the policy wrote cannot move that place.
 */
export function splitQuery(padded: string, prompt: string): Split {
  const query = withoutLeadingDelimiters(padded);
  const response = after(withoutLeadingDelimiters(prompt), query);
  if (response !== undefined) return { prompt, response };

  const spans = assistantSpans(query);
  const splitAt = (start: number): Split => ({ prompt: query.slice(0, start), response: query.slice(start) });
  const quoted = prompt.trim();
  const quoteEnd = quoted !== "" && query.includes(quoted) ? query.indexOf(quoted) + quoted.length : undefined;
  if (!spans) return quoteEnd && UNKNOWN_OPENING.test(query) ? splitAt(quoteEnd) : { prompt, response: query };

  // The turns differ inside, as when an image's placeholder became many tokens, but they can be counted.
  const own = assistantSpans(prompt);
  const last = own?.at(-1);
  const isOpen = last?.end === prompt.length && withoutTrailingDelimiters(prompt) === prompt;
  const counted = own && spans[own.length - Number(isOpen)];
  if (counted) {
    const rest = query.slice(counted.start);
    const unbegun = isOpen ? after(prompt.slice(last.start), rest) : undefined;
    return splitAt(query.length - (unbegun ?? rest).length);
  }

  // The prompt was not rendered, and so is quoted in a turn.
  const next = quoteEnd && spans.find(({ start }) => start >= quoteEnd);
  if (next) return splitAt(next.start);

  const final = spans.at(-1);
  if (!final) throw new ResultError("invalid_completion", "The text has chat markup, but no turn of the assistant's.");
  return { prompt: query.slice(0, final.start), response: query.slice(final.start, final.end) };
}

/** What follows the prompt. Decoding can move spaces and compose accents, and a long prompt loses its start. */
function after(prompt: string, query: string): string | undefined {
  if (prompt.trim() === "") return undefined;
  if (query.startsWith(prompt)) return query.slice(prompt.length);
  // A cut between tokens can fall inside a character.
  const whole = query.replace(/^\uFFFD{1,3}/, "");
  const beginning = squeezed(whole.slice(0, MAX_OVERLAP));
  const ending = prompt.slice(-MAX_OVERLAP);
  for (const form of new Set([ending, ending.normalize("NFC"), ending.normalize("NFKC")])) {
    const wanted = squeezed(form);
    const overlap = longestOverlap(wanted, beginning);
    if (overlap < Math.min(MIN_OVERLAP, wanted.length)) continue;
    const rest = whole.slice(endOfVisible(whole, overlap));
    const gap = prompt.slice(prompt.trimEnd().length);
    return rest.startsWith(gap) ? rest.slice(gap.length) : rest;
  }
  return undefined;
}

function squeezed(text: string): string {
  return text.replace(/\s+/g, "");
}

/** Where the first `count` characters that are not spaces end. */
function endOfVisible(text: string, count: number): number {
  let left = count;
  for (const { 0: word, index } of text.matchAll(/\S+/g)) {
    if (word.length >= left) return index + left;
    left -= word.length;
  }
  return text.length;
}

/** The length of the longest end of `first` that `second` starts with, in linear time (Knuth, Morris and Pratt). */
function longestOverlap(first: string, second: string): number {
  const pattern = second.slice(0, first.length);
  const borders = new Int32Array(pattern.length + 1);
  function extended(matched: number, character: string | undefined): number {
    let length = matched;
    while (length > 0 && pattern[length] !== character) length = borders[length] as number;
    return pattern[length] === character ? length + 1 : 0;
  }
  for (let end = 2; end <= pattern.length; end++) borders[end] = extended(borders[end - 1] as number, pattern[end - 1]);
  let matched = 0;
  for (let index = 0; index < first.length; index++) matched = extended(matched, first[index]);
  return matched;
}
