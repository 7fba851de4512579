import type { Turn } from "./turns.ts";

const OPEN = "<think>";
const CLOSE = "</think>";

export function opensReasoning(prompt: string): boolean {
  return prompt.trimEnd().endsWith(OPEN);
}

/**
 * The text outside think blocks. A block may have been opened by the prompt, which shows as a closing tag that
 * comes first. One that never closes runs to the end.
 */
export function stripReasoning(text: string, isOpenAtStart = false): string {
  const pieces = text.split(/(<\/?think>)/);
  let isInside = isOpenAtStart || pieces[1] === CLOSE;
  if (pieces.length === 1) return isInside ? "" : text;
  let answer = "";
  for (const piece of pieces) {
    if (piece === OPEN || piece === CLOSE) isInside = piece === OPEN;
    else if (!isInside) answer += piece;
  }
  return answer.trimStart();
}

export function withoutReasoning(turns: Turn[], isOpenAtStart: boolean): Turn[] {
  return turns.map((turn, index) => {
    if (turn.role !== "assistant") return turn;
    const { reasoning_content, reasoning, ...rest } = turn;
    return { ...rest, content: stripReasoning(turn.content, isOpenAtStart && index === 0) };
  });
}
