import { textOfContent } from "../../shared/conversation/turns.ts";
import { formatCount } from "../../shared/limits.ts";
import type { Message } from "../../shared/schemas/group.ts";

/** Such as "1 row" or "1,200 rows". */
export function counted(count: number, noun: string): string {
  return `${formatCount(count)} ${noun}${count === 1 ? "" : "s"}`;
}

export function formatSize(bytes: number): string {
  const power = Math.min(Math.floor(Math.log2(Math.max(bytes, 1)) / 10), 3);
  const amount = (bytes / 1024 ** power).toLocaleString("en-US", { maximumFractionDigits: 1 });
  return `${amount} ${["B", "KiB", "MiB", "GiB"][power]}`;
}

/** An ISO time to the minute, in UTC. */
export function formatTime(time: string): string {
  return time.slice(0, 16).replace("T", " ");
}

/** A text itself, or the text of the last message. */
export function lastText(content: string | Message[]): string {
  return typeof content === "string" ? content : textOfContent(content.at(-1)?.content);
}

export function shellWord(text: string): string {
  return /^[\w@%+=:,./-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;
}
