import type { Step } from "../../shared/conversation/steps.ts";
import { ResultError } from "../../shared/errors.ts";
import type { Tokenizer } from "../text/tokenizer.ts";

/**
 * Where the steps of `content` end in its rendering, `markup`. A step ends with its last letter or digit: the
 * punctuation after that can share a token with the next line break, which would change its score as steps are added.
 */
export function stepEndsIn(
  markup: string,
  content: string,
  steps: Step[],
  renderWith: (content: string) => string,
  tokenizer: Tokenizer,
): number[] {
  let copied = 0;
  const pieces = steps.map(({ end }, index) => {
    const piece = content.slice(copied, end).trimEnd();
    copied += piece.length;
    return piece + tokenizer.mark(index);
  });
  if (steps.length === 0) return [];
  const ends = steps.map(() => -1);

  // Marks change how a template trims, and nothing else, so the two renderings are matched without their whitespace.
  const visible = markup.matchAll(/\S/gu);
  let lastWordEnd = 0;
  for (const [index, piece] of renderWith(pieces.join("") + content.slice(copied))
    .split(tokenizer.marks)
    .entries()) {
    if (index % 2 === 1) {
      ends[Number(piece)] = lastWordEnd;
      continue;
    }
    for (const [character] of piece.matchAll(/\S/gu)) {
      const found = visible.next().value;
      if (found?.[0] !== character) {
        throw new ResultError("template_failed", "The steps cannot be found in what the chat template makes of them.");
      }
      if (/[\p{L}\p{N}]/u.test(character)) lastWordEnd = found.index + character.length;
    }
  }
  if (ends.includes(-1)) throw droppedText();
  return ends;
}

export function droppedText(): ResultError {
  const remedy = 'Set "reasoning": "strip" to score the rest, or "format": "raw" to score all of it.';
  return new ResultError("template_failed", `The chat template drops a part of the completion. ${remedy}`);
}
