import { ResultError } from "../errors.ts";
import type { Message } from "../schemas/group.ts";

/** The chat markup of a family of policies. */
interface Markup {
  /** Starts a turn. Its one capture is the role, or a key of ROLE_NAMES. */
  header: RegExp;
  /** What the policy's template adds to a system turn, and the reward model's would add again. */
  preamble?: RegExp;
  /** Whether the template pads content with whitespace. */
  isPadded?: boolean;
}

const MARKUPS: Markup[] = [
  { header: /<\|im_start\|>(\w+)(?:\n|<\|im_sep\|>|$)/ },
  {
    header: /<\|start_header_id\|>(\w+)<\|end_header_id\|>\n{0,2}/,
    preamble: /^Cutting Knowledge Date: .*\nToday Date: .*\n{0,2}/,
  },
  { header: /<start_of_turn>(\w+)(?:\n|$)/ },
  { header: /<｜(User|Assistant)｜>/ },
  { header: /<\|(system|user|assistant)\|>\n?/, isPadded: true },
  { header: /\[(INST|\/INST|SYSTEM_PROMPT)\]/, isPadded: true },
];

const ROLE_NAMES = new Map([
  ["model", "assistant"],
  ["User", "user"],
  ["Assistant", "assistant"],
  ["INST", "user"],
  ["/INST", "assistant"],
  ["SYSTEM_PROMPT", "system"],
]);

/** Tokens that begin, end or pad a turn or a text. */
const DELIMITERS = [
  ...["im_end", "endoftext", "begin_of_text", "end_of_text", "eot_id", "eom_id", "end", "return"].map(
    (name) => `<|${name}|>`,
  ),
  ...["s", "/s", "bos", "eos", "pad", "end_of_turn", "|finetune_right_pad_id|"].map((name) => `<${name}>`),
  ...["unk", "|pad|", "|vision_pad|"].map((name) => `<${name}>`),
  ...["begin▁of▁sentence", "end▁of▁sentence", "▁pad▁"].map((name) => `<｜${name}｜>`),
  "[PAD]",
  "[/SYSTEM_PROMPT]",
];

export function withoutTrailingDelimiters(text: string): string {
  for (let rest = text; ; ) {
    const trimmed = rest.trimEnd();
    const delimiter = DELIMITERS.find((candidate) => trimmed.endsWith(candidate));
    if (!delimiter) return rest;
    rest = trimmed.slice(0, -delimiter.length);
  }
}

export function withoutLeadingDelimiters(text: string): string {
  for (let rest = text; ; ) {
    const trimmed = rest.trimStart();
    const delimiter = DELIMITERS.find((candidate) => trimmed.startsWith(candidate));
    if (!delimiter) return rest;
    rest = trimmed.slice(delimiter.length);
  }
}

/** The markup whose header comes first. A later one may be quoted inside a turn. */
function markupOf(text: string): Markup | undefined {
  const found = MARKUPS.map((markup) => ({ markup, at: text.search(markup.header) })).filter(({ at }) => at !== -1);
  return found.sort((a, b) => a.at - b.at)[0]?.markup;
}

export function countTurns(text: string): number {
  const markup = markupOf(text);
  let count = 0;
  if (markup) for (const _ of text.matchAll(new RegExp(markup.header, "g"))) count++;
  return count;
}

/** Where the content of each of the assistant's turns starts and ends. Undefined for a text with no known markup. */
export function assistantSpans(text: string): { start: number; end: number }[] | undefined {
  const markup = markupOf(text);
  if (!markup) return undefined;
  const spans: { start: number; end: number }[] = [];
  for (const { 0: header, 1: name = "", index } of text.matchAll(new RegExp(markup.header, "g"))) {
    const last = spans.at(-1);
    if (last) last.end = Math.min(last.end, index);
    if ((ROLE_NAMES.get(name) ?? name) === "assistant") spans.push({ start: index + header.length, end: text.length });
  }
  return spans;
}

/** Turns whose content still has its delimiters. */
function splitTurns(text: string, markup: Markup): { role: string; content: string }[] {
  const [before = "", ...rest] = text.split(markup.header);
  // DeepSeek's markup puts the system prompt first, with no header.
  const lead = withoutTrailingDelimiters(withoutLeadingDelimiters(before));
  const turns = lead.trim() === "" ? [] : [{ role: "system", content: lead }];
  for (let index = 0; index < rest.length; index += 2) {
    const name = rest[index] ?? "";
    turns.push({ role: ROLE_NAMES.get(name) ?? name, content: rest[index + 1] ?? "" });
  }
  return turns;
}

function tidy(turns: { role: string; content: string }[], markup: Markup): Message[] {
  return turns.flatMap(({ role, content }) => {
    let text = withoutTrailingDelimiters(content);
    if (markup.isPadded) text = text.trim();
    if (role === "system" && markup.preamble?.test(text)) {
      text = text.replace(markup.preamble, "");
      if (text === "") return [];
    }
    // Llama 2 has Mistral's headers, but puts the system prompt inside the first user turn.
    const systemEnd = role === "user" && text.startsWith("<<SYS>>") ? text.indexOf("<</SYS>>") : -1;
    if (systemEnd === -1) return [{ role, content: text }];
    return [
      { role: "system", content: text.slice("<<SYS>>".length, systemEnd).trim() },
      { role, content: text.slice(systemEnd + "<</SYS>>".length).trim() },
    ];
  });
}

/**
 * Reads a policy's rendered prompt and completion back into messages. Markup inside the completion stays text,
 * so that a policy cannot forge a turn, unless the prompt is empty and the completion is the whole conversation.
 */
export function readRendered(
  prompt: string | Message[],
  completion: string,
): { prompt: string | Message[]; completion: string | Message[] } {
  if (typeof prompt !== "string") {
    const last = prompt.at(-1);
    if (!last) return readRendered("", completion);
    // A prompt that ends in the assistant's words has begun the answer.
    const isOpen = last.role === "assistant" && typeof last.content === "string" && !last.tool_calls?.length;
    const text = withoutTrailingDelimiters(completion);
    return isOpen ? { prompt: prompt.slice(0, -1), completion: last.content + text } : { prompt, completion: text };
  }
  const markup = markupOf(prompt === "" ? completion : prompt);
  if (!markup) {
    if (/<[|｜][^\s<>]{1,40}[|｜]>/.test(withoutTrailingDelimiters(withoutLeadingDelimiters(prompt || completion)))) {
      throw new ResultError("invalid_completion", "This chat markup is not one that is known. Send messages instead.");
    }
    return { prompt: withoutLeadingDelimiters(prompt), completion: withoutTrailingDelimiters(completion) };
  }
  if (prompt === "") return { prompt: [], completion: tidy(splitTurns(completion, markup), markup) };

  const { turns, begun, response } = readExchange(prompt, completion) as Exchange;
  return { prompt: turns, completion: [{ role: "assistant", content: begun + response }] };
}

export interface Exchange {
  turns: Message[];
  /** What the prompt put at the start of the answer, such as `<think>`. */
  begun: string;
  response: string;
}

/** Undefined for a prompt with no known markup. */
export function readExchange(prompt: string, completion: string): Exchange | undefined {
  const markup = markupOf(prompt);
  if (!markup) return undefined;
  const turns = splitTurns(prompt, markup);
  const last = turns.at(-1);
  const isOpen = last?.role === "assistant" && withoutTrailingDelimiters(last.content) === last.content;
  let begun = isOpen ? (turns.pop()?.content ?? "") : "";
  let response = withoutTrailingDelimiters(isOpen ? completion : withoutAssistantHeader(completion, markup));
  if (markup.isPadded) {
    begun = begun.trimStart();
    response = begun === "" ? response.trim() : response.trimEnd();
  }
  return { turns: tidy(turns, markup), begun, response };
}

/** A response that goes on through tool results and further turns. It starts inside one of the assistant's. */
export function readRollout(prompt: string | Message[], response: string): Message[] {
  const markup = (typeof prompt === "string" && markupOf(prompt)) || markupOf(response);
  const end = markup ? response.search(markup.header) : -1;
  if (!markup || end === -1) return [{ role: "assistant", content: withoutTrailingDelimiters(response) }];
  const first = { role: "assistant", content: response.slice(0, end) };
  return tidy([first, ...splitTurns(response.slice(end), markup)], markup);
}

function withoutAssistantHeader(completion: string, markup: Markup): string {
  const match = markup.header.exec(completion);
  if (!match || completion.slice(0, match.index).trim() !== "") return completion;
  const name = match[1] ?? "";
  return (ROLE_NAMES.get(name) ?? name) === "assistant" ? completion.slice(match.index + match[0].length) : completion;
}
