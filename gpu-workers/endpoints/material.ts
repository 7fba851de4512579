import { createHash } from "node:crypto";
import { turnText } from "../../shared/conversation/conversation.ts";
import { withoutTrailingDelimiters } from "../../shared/conversation/markup.ts";
import { readReasoning } from "../../shared/conversation/reasoning.ts";
import { completionContent, completionTurns, promptTurns, type Turn } from "../../shared/conversation/turns.ts";
import { asText } from "../../shared/json.ts";
import type { Completion, Group, Message } from "../../shared/schemas/group.ts";
import { startsInReasoning } from "../verifiers/answer.ts";
import type { ChatPart } from "./chat.ts";

export type Piece = string | Extract<ChatPart, { type: "image_url" }>;

/** Text and images that a judge is shown as data. */
export interface Material {
  turns: { role: string; pieces: Piece[] }[];
  /** A hash of the turns, which they therefore cannot contain. */
  tag: string;
}

/** A completion. One whose reasoning never closes has no answer to judge. */
export interface Candidate extends Material {
  isCutOff: boolean;
}

/** A judge's server would read these as its own control tokens, which end a turn whatever fence is around them. */
const CONTROL_TOKEN =
  /<(?=[|｜][^\s<>]{1,64}>|\w{1,32}\|>|\/?(?:s|bos|eos|(?:start|end)_of_\w{1,16}|think|thinking|reasoning)>)|\[(?=\/?(?:INST|SYSTEM_PROMPT|THINK)\])/g;

export function tagOf(value: unknown): string {
  return createHash("sha256").update(JSON.stringify(value)).digest("hex").slice(0, 16);
}

export function defused(text: string): string {
  return text.replace(CONTROL_TOKEN, "$& ");
}

function materialOf(turns: Material["turns"]): Material {
  return { turns, tag: tagOf(turns) };
}

export function dataMaterial(value: unknown): Material {
  return materialOf([{ role: "", pieces: [defused(asText(value))] }]);
}

export function promptMaterial(prompt: Group["prompt"]): Material {
  const messages = typeof prompt === "string" ? promptTurns(prompt) : prompt;
  return materialOf(messages.map((message) => shownTurn(message, (text) => text, false)));
}

export function candidateOf(prompt: Group["prompt"], completion: Completion, keepsReasoning: boolean): Candidate {
  const content = completionContent(completion);
  const all = typeof content === "string" ? completionTurns(content) : content;
  const count = completionTurns(all.map(({ role }) => ({ role }))).length;
  let isReasoning = startsInReasoning(prompt);
  let isCutOff = false;

  function ownWords(text: string): string {
    const written = withoutTrailingDelimiters(text);
    const { outside, isUnclosed } = readReasoning(written, isReasoning);
    isReasoning = isUnclosed;
    return keepsReasoning ? written : outside;
  }
  const turns = all.slice(0, count).map((message) => {
    if (message.role !== "assistant") return shownTurn(message, (text) => text, false);
    const turn = shownTurn(message, ownWords, keepsReasoning);
    [isCutOff, isReasoning] = [isReasoning, false];
    return turn;
  });
  return { ...materialOf(turns), isCutOff };
}

function shownTurn(message: Message, read: (text: string) => string, showsReasoning: boolean): Material["turns"][0] {
  const pieces: Piece[] = [];
  const parts = typeof message.content === "string" ? [{ type: "text", text: message.content }] : message.content;
  for (const part of parts ?? []) {
    const image = "image_url" in part ? part.image_url : undefined;
    if (image) {
      pieces.push({ type: "image_url", image_url: typeof image === "string" ? { url: image } : image });
      continue;
    }
    // Neighbouring texts are joined, since a tag could be split between them.
    const earlier = typeof pieces.at(-1) === "string" ? pieces.pop() : "";
    pieces.push(earlier + turnOf({ role: message.role, content: [part] }).content);
  }
  const reasoning = message.reasoning_content ?? message.reasoning;
  const before = showsReasoning && typeof reasoning === "string" ? [`<think>${reasoning}</think>\n`] : [];
  const calls = turnText(turnOf({ ...message, content: "" }));
  const shown = [...before, ...pieces.map((piece) => (typeof piece === "string" ? read(piece) : piece))];
  if (calls) shown.push(`\n${calls}`);
  return { role: message.role, pieces: shown.map((piece) => (typeof piece === "string" ? defused(piece) : piece)) };
}

/** Refuses an unknown role, and a part that is not text. */
const turnOf = (message: Message): Turn => promptTurns([message])[0] as Turn;

/** The marks of the turns carry the tag too, so that a completion cannot pass its words off as a tool's. */
export function fenced(name: string, { turns }: Material, tag: string): Piece[] {
  const body = turns.flatMap(({ role, pieces }) => [turns.length > 1 ? `[${role}-${tag}]\n` : "", ...pieces, "\n"]);
  return [`<${name}-${tag}>\n`, ...body, `</${name}-${tag}>\n\n`];
}

/** A plain string unless there is an image, since some servers take no parts. */
export function contentOf(pieces: Piece[]): string | ChatPart[] {
  const parts: ChatPart[] = [];
  for (const piece of pieces) {
    const last = parts.at(-1);
    if (typeof piece !== "string") parts.push(piece);
    else if (last?.type === "text") last.text += piece;
    else parts.push({ type: "text", text: piece });
  }
  return parts.length === 1 && parts[0]?.type === "text" ? parts[0].text : parts;
}

export const piecesOf = ({ turns }: Material): Piece[] => turns.flatMap(({ pieces }) => pieces);

export const textOf = (pieces: Piece[]): string => pieces.filter((piece) => typeof piece === "string").join("");
