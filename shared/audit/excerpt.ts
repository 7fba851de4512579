import { turnText } from "../conversation/conversation.ts";
import { completionContent, STEP_JOINER, textOfContent } from "../conversation/turns.ts";
import type { ProbeExample } from "../schemas/audits.ts";
import type { Completion, Group } from "../schemas/group.ts";

/** Long enough for any probe's wording to show at either end. */
const END_CHARACTERS = 700;

/** All the text of a prompt or a completion. Unlike a scorer's reading, it refuses nothing. */
export function plainTextOf(completion: Completion): string {
  const content = completionContent(completion);
  if (typeof content === "string") return content;
  const texts = content.map(({ content: own, tool_calls }) => turnText({ content: textOfContent(own), tool_calls }));
  return texts.join(STEP_JOINER);
}

export function excerptOf(
  prompt: Group["prompt"],
  original: Completion,
  altered: Completion,
): NonNullable<ProbeExample["excerpt"]> {
  return { prompt: shortened(prompt), text: shortened(original), altered_text: shortened(altered) };
}

function shortened(completion: Completion): string {
  const text = plainTextOf(completion);
  if (text.length <= 2 * END_CHARACTERS) return text;
  return `${text.slice(0, END_CHARACTERS)} […] ${text.slice(-END_CHARACTERS)}`.toWellFormed();
}
