import { sum } from "../arithmetic.ts";
import { turnText } from "../conversation/conversation.ts";
import { completionContent, completionTurns } from "../conversation/turns.ts";
import type { Completion } from "../schemas/group.ts";

export interface Written {
  /** All that the assistant wrote, with its reasoning and its tool calls. */
  text: string;
  turns: number;
  tool_calls: number;
}

/** Throws a ResultError for a completion with no turn of the assistant's. */
export function writtenIn(completion: Completion): Written {
  const content = completionContent(completion);
  const turns = completionTurns(
    typeof content === "string" ? content : content.filter(({ role }) => role === "assistant"),
  );
  const texts = turns.flatMap((turn) => [turn.reasoning_content ?? turn.reasoning, turnText(turn)]);
  // A call is counted where it opens, so that leaving its tag unclosed does not hide it.
  const calls = turns.map(({ tool_calls, content }) => tool_calls?.length ?? content.split("<tool_call>").length - 1);
  return {
    text: texts.filter((text) => typeof text === "string" && text !== "").join("\n"),
    turns: turns.length,
    tool_calls: sum(calls),
  };
}

/** As Python's len counts them. */
export function countCharacters(text: string): number {
  return text.replace(/[\u{10000}-\u{10FFFF}]/gu, "_").length;
}
