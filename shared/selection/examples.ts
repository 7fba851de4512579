// Puts completions in the forms of TRL's datasets.
import { completionContent } from "../conversation/turns.ts";
import type { Completion, Group, Message } from "../schemas/group.ts";

export type Context = Pick<Group, "prompt" | "tools">;

export interface Answer {
  /** What a whole conversation has before the assistant first speaks. It belongs to the prompt. */
  lead: Message[];
  content: string | Message[];
}

export interface Form {
  /** A file cannot mix strings and messages, so one conversation makes them all conversations. */
  isConversational: boolean;
  /** Each side of a pair is a whole conversation, with its own prompt. */
  isImplicit: boolean;
}

/** What follows the assistant's last message, such as a tool's output, is not the policy's work. */
export function answerOf(completion: Completion): Answer {
  const content = completionContent(completion);
  if (typeof content === "string") return { lead: [], content };
  const first = content.findIndex(({ role }) => role === "assistant");
  const last = content.findLastIndex(({ role }) => role === "assistant");
  return first === -1
    ? { lead: [], content }
    : { lead: content.slice(0, first), content: content.slice(first, last + 1) };
}

/** One side gives a prompt and a completion. Two give a prompt, the chosen and the rejected. */
export function exampleOf(
  sides: (Context & Answer)[],
  { isConversational, isImplicit }: Form,
): Record<string, unknown> {
  const shaped = sides.map(({ prompt, lead, content }) => {
    if (!isConversational && !isImplicit) return { prompt, content };
    const opening = [...(prompt === "" ? [] : messagesOf(prompt, "user")), ...lead];
    const turns = messagesOf(content, "assistant");
    return isImplicit ? { content: [...opening, ...turns] } : { prompt: opening, content: turns };
  });
  const [first, second] = shaped;
  return {
    prompt: first?.prompt,
    ...(second ? { chosen: first?.content, rejected: second.content } : { completion: first?.content }),
    tools: sides[0]?.tools ?? undefined,
  };
}

function messagesOf(content: string | Message[], role: string): Message[] {
  return typeof content === "string" ? [{ role, content }] : content;
}
