import type { Message } from "../schemas/group.ts";
import { isMessages } from "./cells.ts";
import type { Fields } from "./layouts/layout.ts";
import { isCells } from "./table.ts";

/**
 * Where completions are whole conversations, what they share before the assistant first speaks is the prompt.
 * That lets rollouts of one prompt be a group, and keeps a prompt that also has a column from being read twice.
 */
export function withPromptApart(fields: Fields): Fields {
  const { prompt, completions } = fields;
  const conversations = completions.map((each) => (isCells(each) ? each.messages : each)).filter(isMessages);
  const [first] = conversations;
  if (!first || conversations.length < completions.length) return fields;
  if (prompt !== undefined && !conversations.every((messages) => repeats(messages, prompt))) return fields;
  const end = first.findIndex(
    (message, index) =>
      message.role === "assistant" ||
      conversations.some((other) => other !== first && JSON.stringify(other[index]) !== JSON.stringify(message)),
  );
  if (end === -1) throw new Error("The conversation has no message from the assistant to score.");
  const rests = completions.map((completion, index) => {
    const messages = conversations[index]?.slice(end);
    return isCells(completion) ? { ...completion, messages } : messages;
  });
  return { ...fields, prompt: first.slice(0, end), completions: rests };
}

function repeats(messages: Message[], prompt: unknown): boolean {
  if (isMessages(prompt)) {
    return prompt.every(
      ({ role, content }, index) => messages[index]?.role === role && messages[index].content === content,
    );
  }
  const opensWithPrompt = messages[0]?.role !== "assistant";
  return (
    prompt !== "" && opensWithPrompt && messages.some(({ role, content }) => role === "user" && content === prompt)
  );
}

export function withSystem(prompt: unknown, system: unknown): unknown {
  if (system == null || system === "") return prompt;
  const turns = typeof prompt === "string" ? (prompt ? [{ role: "user", content: prompt }] : []) : prompt;
  return Array.isArray(turns) ? [{ role: "system", content: system }, ...turns] : prompt;
}
