import { ResultError } from "../errors.ts";
import type { Completion, Message } from "../schemas/group.ts";

/** A message whose content is plain text. */
export type Turn = Message & { content: string };

type CompletionObject = Exclude<Completion, string | unknown[]>;

/** What stands between steps when they are read as one text. */
export const STEP_JOINER = "\n\n";

const ROLES = new Set(["system", "developer", "user", "assistant", "tool", "function", "ipython"]);

/** A completion in the two forms that a prompt also has. */
export function completionContent(completion: Completion): string | Message[] {
  if (typeof completion === "string" || Array.isArray(completion)) return completion;
  return completion.messages ?? completion.text ?? completion.steps?.join(STEP_JOINER) ?? "";
}

/** None for a completion that is only its text or its messages. */
export function fieldsOf(completion: Completion): CompletionObject {
  return typeof completion === "object" && !Array.isArray(completion) ? completion : {};
}

/** The same completion, in the form that can carry metadata. */
export function asCompletionObject(completion: Completion): CompletionObject {
  if (typeof completion === "string") return { text: completion };
  return Array.isArray(completion) ? { messages: completion } : completion;
}

/** Parts that have no text are left out. */
export function textOfContent(content: Message["content"]): string {
  return typeof content === "string" ? content : (content ?? []).map(({ text }) => text ?? "").join("");
}

/** The text of a prompt's last user message. */
export function lastQuestionIn(prompt: string | Message[]): string {
  return typeof prompt === "string" ? prompt : textOfContent(prompt.findLast(({ role }) => role === "user")?.content);
}

export function promptTurns(prompt: string | Message[]): Turn[] {
  if (typeof prompt !== "string") return prompt.map(toTurn);
  return prompt === "" ? [] : [{ role: "user", content: prompt }];
}

/** The turns through the last of the assistant's. What follows it, such as a tool's output, is not the policy's work. */
export function completionTurns(content: string | Message[]): Turn[] {
  if (typeof content === "string") return [{ role: "assistant", content }];
  const last = content.findLastIndex(({ role }) => role === "assistant");
  if (last === -1) {
    throw new ResultError("invalid_completion", 'The completion has no message with the role "assistant" to score.');
  }
  return content.slice(0, last + 1).map(toTurn);
}

function toTurn(message: Message): Turn {
  if (!ROLES.has(message.role)) {
    const role = JSON.stringify(message.role.slice(0, 40));
    throw new ResultError("invalid_completion", `The role ${role} is unknown. Use one of ${[...ROLES].join(", ")}.`);
  }
  // Templates test whether a field such as tool_calls is there, and OpenAI's clients write it as null or [].
  const fields = Object.entries(message).filter(([, value]) => value !== null && !isEmptyList(value));
  const { refusal, function_call, ...rest } = Object.fromEntries(fields);
  // No template reads these two of OpenAI's fields, so they move to those that templates do.
  const content = plainText(message.content) + (typeof refusal === "string" ? refusal : "");
  const calls = function_call ? [...(message.tool_calls ?? []), { type: "function", function: function_call }] : [];
  return { ...rest, role: message.role, content, ...(calls.length > 0 && { tool_calls: calls }) };
}

function isEmptyList(value: unknown): boolean {
  return Array.isArray(value) && value.length === 0;
}

function plainText(content: Message["content"]): string {
  if (typeof content === "string") return content;
  const texts = (content ?? []).map(({ type, text }) => {
    if (typeof text === "string" && /^(input_|output_)?text$/.test(type)) return text;
    const kind = JSON.stringify(type.slice(0, 40));
    throw new ResultError("invalid_completion", `A part of the type ${kind} has no text, and models read only text.`);
  });
  return texts.join("");
}
