import { completionContent } from "../../../../shared/conversation/turns.ts";
import type { Completion } from "../../../../shared/schemas/group.ts";
import { textOf } from "../../components/conversation.tsx";

const PREVIEW_CHARACTERS = 200;

/** The start of a text, or of a conversation's last message. */
export function previewOf(content: Completion): string {
  const turns = completionContent(content);
  const text = typeof turns === "string" ? turns : turns.slice(-1).map(textOf).join("");
  return text.slice(0, PREVIEW_CHARACTERS).toWellFormed().trim() || "(no text)";
}
