import { opensReasoning, readReasoning } from "../../shared/conversation/reasoning.ts";
import { completionContent, completionTurns } from "../../shared/conversation/turns.ts";
import { fieldsOf } from "../../shared/recipes/facts.ts";
import type { Completion, Group } from "../../shared/schemas/group.ts";
import type { Answer } from "./verifier.ts";

/** Trainers that decode with special tokens leave one of these on the text. */
const END_OF_TURN =
  /(<\|(im_end|endoftext|eot_id|eom_id|end_of_text|end)\|>|<｜end▁of▁sentence｜>|<end_of_turn>|<\/s>)\s{0,8}$/;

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
    const written = turn.content.replace(END_OF_TURN, "").toWellFormed();
    const reading = readReasoning(written, index === 0 && startsInReasoning(prompt));
    isUnclosed = reading.isUnclosed;
    return { ...turn, content: reading.outside, written };
  });
  return isUnclosed ? undefined : { text: turns.at(-1)?.content ?? "", turns, metadata: metadataOf(completion) };
}

export function metadataOf(completion: Completion): Answer["metadata"] {
  return fieldsOf(completion).metadata ?? {};
}
