import { withoutTrailingDelimiters } from "../../shared/conversation/markup.ts";
import { opensReasoning, readReasoning } from "../../shared/conversation/reasoning.ts";
import { completionContent, completionTurns, fieldsOf } from "../../shared/conversation/turns.ts";
import type { Completion, Group } from "../../shared/schemas/group.ts";
import type { Answer } from "./verifier.ts";

export function startsInReasoning(prompt: Group["prompt"]): boolean {
  const opening = typeof prompt === "string" ? prompt : prompt.at(-1)?.role === "assistant" && prompt.at(-1)?.content;
  return typeof opening === "string" && opensReasoning(opening);
}

/** Undefined when the reasoning of the last turn never closes. */
export function answerOf(prompt: Group["prompt"], completion: Completion): Answer | undefined {
  const content = completionContent(completion);
  // What others said is never read, so an image in a tool's output is no fault.
  const own = completionTurns(
    typeof content === "string" ? content : content.filter(({ role }) => role === "assistant"),
  );
  let isUnclosed = false;
  const turns = own.map((turn, index) => {
    // Trainers that decode with special tokens leave the end of the turn, and padding, on the text.
    const written = withoutTrailingDelimiters(turn.content).toWellFormed();
    const reading = readReasoning(written, index === 0 && startsInReasoning(prompt));
    isUnclosed = reading.isUnclosed;
    return { ...turn, content: reading.outside, written };
  });
  const isCutOff = fieldsOf(completion).finish_reason === "length";
  return isUnclosed ? undefined : { text: turns.at(-1)?.content ?? "", turns, isCutOff };
}
