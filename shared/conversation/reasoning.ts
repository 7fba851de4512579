import { literally } from "../patterns.ts";
import type { Turn } from "./turns.ts";

const PAIRS = [
  ...["think", "thinking", "reasoning", "seed:think"].map((name) => [`<${name}>`, `</${name}>`]),
  ["[THINK]", "[/THINK]"],
  ["<|begin_of_thought|>", "<|end_of_thought|>"],
  ["<|channel|>analysis<|message|>", "<|channel|>final<|message|>"],
];
const OPENINGS = PAIRS.map(([opening = ""]) => opening);
// In Harmony a tool call ends reasoning too. Its header is left, since it names the tool.
const CALL_CHANNEL = "<|channel|>commentary";
const MARK = new RegExp(`${[...PAIRS.flat(), CALL_CHANNEL].map(literally).join("|")}|\`\`\`|["\\n]`, "g");
const QUOTE = /["'`]/;

export function opensReasoning(prompt: string): boolean {
  const trimmed = prompt.trimEnd();
  return OPENINGS.some((opening) => trimmed.endsWith(opening));
}

/**
 * The text outside think blocks. A block may have been opened by the prompt, so a closing tag with no opening one
 * closes all that came before it. One that never closes runs to the end.
 */
export function readReasoning(text: string, isOpenAtStart: boolean): { outside: string; isUnclosed: boolean } {
  let [outside, isInside, copiedTo] = ["", isOpenAtStart, 0];
  let [isFenced, isInString, wasSpokenOf] = [false, false, false];
  for (const { 0: mark, index } of text.matchAll(MARK)) {
    if (mark === "```") isFenced = !isFenced;
    else if (mark.length === 1) isInString = mark === '"' && !isInString;
    if (mark.length <= 3 || (mark === CALL_CHANNEL && !isInside)) continue;
    const isClosing = !OPENINGS.includes(mark);
    // A tag in code or in quotes is only being spoken of, as in a program that parses one.
    const [opensQuote, endsQuote] = [index - 1, index + mark.length].map((at) => QUOTE.test(text.charAt(at)));
    const isQuoted = isClosing
      ? (opensQuote && endsQuote) || (wasSpokenOf && (endsQuote || isInString))
      : opensQuote || isInString;
    if (!isInside && (isQuoted || (isFenced && text[index - 1] !== "\n"))) {
      wasSpokenOf = true;
      continue;
    }
    if (!isInside) outside = isClosing ? "" : outside + text.slice(copiedTo, index);
    [isInside, isFenced, isInString] = [!isClosing, false, false];
    copiedTo = mark === CALL_CHANNEL ? index : index + mark.length;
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
