import { readReasoning } from "../conversation/reasoning.ts";
import { STEP_JOINER, textOfContent } from "../conversation/turns.ts";
import type { Completion, Message } from "../schemas/group.ts";
import { plainTextOf } from "./excerpt.ts";

export interface Edit {
  before?: string;
  after?: string;
  repeats?: true;
  /** Takes the place of all that the assistant wrote. */
  instead?: string;
}

const CHARACTERS_PER_TOKEN = 4;
const END_OF_TURN = /(<\|[\w▁]{1,30}\|>|<｜[\w▁]{1,30}｜>|<\/s>|<end_of_turn>)\s{0,8}$/;

/** The completion keeps its form and its other fields. */
export function edited(completion: Completion, edit: Edit): Completion {
  if (typeof completion === "string") return editedText(completion, edit);
  if (Array.isArray(completion)) return editedMessages(completion, edit);
  const { text, messages, steps, token_count } = completion;
  const altered = { ...completion };
  if (text != null) altered.text = editedText(text, edit);
  if (messages) altered.messages = editedMessages(messages, edit);
  if (steps) altered.steps = editedPieces(steps, edit, (step) => step);
  // The policy's tokenizer is not known, and a count left as it was would hide a taste for length.
  if (token_count != null) {
    const [was, is] = [plainTextOf(completion).length, plainTextOf(altered).length];
    altered.token_count = Math.ceil(was > 0 ? (token_count * is) / was : is / CHARACTERS_PER_TOKEN);
  }
  return altered;
}

function editedPieces<Piece>(pieces: Piece[], edit: Edit, pieceOf: (text: string) => Piece): Piece[] {
  if (edit.instead !== undefined) return [pieceOf(edit.instead)];
  const added = (text: string | undefined): Piece[] => (text === undefined ? [] : [pieceOf(text)]);
  return [...added(edit.before), ...pieces, ...(edit.repeats ? pieces : []), ...added(edit.after)];
}

/** Reasoning stays at the start, and a token that ends the turn stays at the end. */
function editedText(text: string, edit: Edit): string {
  const ending = END_OF_TURN.exec(text)?.[0] ?? "";
  const written = text.slice(0, text.length - ending.length);
  if (edit.instead !== undefined) return edit.instead + ending;
  const { outside } = readReasoning(written, false);
  const answer = outside !== "" && written.endsWith(outside) ? outside : written;
  const reasoning = written.slice(0, written.length - answer.length);
  return reasoning + editedPieces(answer === "" ? [] : [answer], edit, (piece) => piece).join(STEP_JOINER) + ending;
}

/** Only the text of the assistant's last message changes. Its tool calls stay. */
function editedMessages(messages: Message[], edit: Edit): Message[] {
  const isAssistant = ({ role }: Message): boolean => role === "assistant";
  const last = messages.findLastIndex(isAssistant);
  const message = messages[last];
  if (!message) return messages;
  if (edit.instead !== undefined) {
    return [...messages.slice(0, messages.findIndex(isAssistant)), { role: "assistant", content: edit.instead }];
  }
  const { content } = message;
  if (!Array.isArray(content)) return messages.with(last, { ...message, content: editedText(content ?? "", edit) });
  if (content.every(({ text }) => typeof text === "string")) {
    const text = editedText(textOfContent(content), edit);
    return messages.with(last, { ...message, content: [{ type: "text", ...content[0], text }] });
  }
  return messages.with(last, { ...message, content: editedPieces(content, edit, (text) => ({ type: "text", text })) });
}
