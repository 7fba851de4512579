import type { Turn } from "./turns.ts";

const TAG = /<\/?(?:think|thinking|reasoning)>|\[\/?THINK\]/g;
const QUOTE = /["'`]/;

export function opensReasoning(prompt: string): boolean {
  return /(<(think|thinking|reasoning)>|\[THINK\])$/.test(prompt.trimEnd().slice(-16));
}

/**
 * The text outside think blocks. A block may have been opened by the prompt, so a closing tag with no opening one
 * closes all that came before it. One that never closes runs to the end.
 */
export function readReasoning(text: string, isOpenAtStart: boolean): { outside: string; isUnclosed: boolean } {
  let [outside, isInside, copiedTo] = ["", isOpenAtStart, 0];
  let wasQuoted = false;
  for (const { 0: tag, index } of text.matchAll(TAG)) {
    const isClosing = tag[1] === "/";
    // A tag in quotes is only being spoken of, as in a program that parses one.
    const [opensQuote, endsQuote] = [index - 1, index + tag.length].map((at) => QUOTE.test(text.charAt(at)));
    if (!isInside && (isClosing ? endsQuote && (opensQuote || wasQuoted) : opensQuote)) {
      wasQuoted = true;
      continue;
    }
    if (!isInside) outside = isClosing ? "" : outside + text.slice(copiedTo, index);
    [isInside, copiedTo] = [!isClosing, index + tag.length];
  }
  if (!isInside) outside += text.slice(copiedTo);
  if (copiedTo === 0) return { outside, isUnclosed: isInside };
  // The indentation of a new line stays, since it may start the body of a function.
  const gap = outside.slice(0, outside.length - outside.trimStart().length);
  return { outside: outside.slice(gap.includes("\n") ? gap.lastIndexOf("\n") + 1 : gap.length), isUnclosed: isInside };
}

export function withoutReasoning(turns: Turn[], isOpenAtStart: boolean): Turn[] {
  return turns.map((turn, index) => {
    if (turn.role !== "assistant") return turn;
    const { reasoning_content, reasoning, ...rest } = turn;
    return { ...rest, content: readReasoning(turn.content, isOpenAtStart && index === 0).outside };
  });
}
