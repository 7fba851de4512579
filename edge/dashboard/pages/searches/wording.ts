import { completionContent } from "../../../../shared/conversation/turns.ts";
import type { Completion } from "../../../../shared/schemas/group.ts";
import type { Search } from "../../../../shared/schemas/searches.ts";
import { textOf } from "../../components/conversation.tsx";

const PREVIEW_CHARACTERS = 200;

/** As `hasSearchEnded`, whose module would bring every schema into the browser. */
export function isUnderWay({ status }: Pick<Search, "status">): boolean {
  return status === "running" || status === "needs_candidates" || status === "needs_verdicts";
}

/** The start of a text, or of a conversation's last message. */
export function previewOf(content: Completion): string {
  const turns = completionContent(content);
  const text = typeof turns === "string" ? turns : turns.slice(-1).map(textOf).join("");
  return text.slice(0, PREVIEW_CHARACTERS).toWellFormed().trim() || "(no text)";
}
