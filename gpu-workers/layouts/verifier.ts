import { conversationOf } from "../../shared/conversation/conversation.ts";
import { opensReasoning } from "../../shared/conversation/reasoning.ts";
import { ResultError } from "../../shared/errors.ts";
import type { Verifier } from "../../shared/schemas/description.ts";
import { VERIFIER_TEMPLATES } from "../formats/verifier-templates.ts";
import { tokenizeWithin } from "../text/length-limit.ts";
import { PromptTemplate, TemplateMistake, valuesOf } from "../text/prompt-template.ts";
import { type Layout, type LayoutParts, type Passage, withSystem } from "./layout.ts";

export interface VerifierLayout {
  layout: Layout;
  labels: string[];
  /** Everything of the verifier's that can change a score. */
  settings: { template: string; system: string | null; answer_prefix: string; label_ids: number[] };
}

const UNLIMITED = { max_tokens: Infinity, truncate: false };

/** Asks a language model a question about the completion, and reads its labels as the answer's first token. */
export async function verifierLayout({ text, options }: LayoutParts, given: Verifier): Promise<VerifierLayout> {
  const verifier = typeof given === "string" ? { template: given } : given;
  const { tokenizer } = text;
  const source = VERIFIER_TEMPLATES.get(verifier.template) ?? verifier.template;
  if (/^\w*$/.test(source)) {
    throw new TemplateMistake(`is none of ${[...VERIFIER_TEMPLATES.keys()].join(", ")}, and has no placeholders`);
  }
  const template = new PromptTemplate(source);
  const [system, prefix] = [verifier.system ?? null, verifier.answer_prefix ?? ""];
  const isRaw = options.format === "raw";
  if (isRaw && system !== null) throw new TemplateMistake('has a "system" message, which "raw" has no place for');

  function markupOf(question: string): string {
    if (isRaw) return tokenizer.trust(question + prefix);
    const turns = withSystem([{ role: "user", content: question }], system);
    const opening = text.render(turns, undefined, UNLIMITED, "direct answer");
    // Some templates always open a think block, where a label would be the first word of the reasoning.
    const isReasoning = opensReasoning(tokenizer.reveal(opening.slice(-64))) && !prefix.includes("</think>");
    return opening + tokenizer.trust((isReasoning ? "\n</think>\n\n" : "") + prefix);
  }

  /** A label is tokenized where it would stand, since a token's id depends on what comes before it. */
  async function labelId(label: string | number): Promise<number> {
    if (typeof label === "number") return label;
    const question = markupOf(source.replace(/\{\{[^{}]*\}\}/g, "text"));
    const gap = isRaw || prefix !== "" || label.startsWith(" ") ? "" : text.template?.answerGap;
    const before = await tokenizer.ids(question);
    const after = await tokenizer.ids(question + gap + tokenizer.trust(label));
    if (after.length === before.length + 1 && before.every((id, index) => id === after[index]))
      return after.at(-1) ?? 0;
    throw new TemplateMistake(
      `has the label ${JSON.stringify(label)}, which is not one token of its own at the start of the answer. ` +
        "Give its first token or an id, and move any space before it into the label",
    );
  }

  const labels = verifier.labels ?? (isRaw && !/\s$/.test(source + prefix) ? [" Yes", " No"] : ["Yes", "No"]);
  const ids = await Promise.all(labels.map(labelId));
  if (new Set(ids).size < ids.length) throw new TemplateMistake("has two labels that are the same token");

  const layout: Layout = async (context, completion) => {
    // Here "raw" is about the question. The conversation inside it can still be messages.
    const conversation = conversationOf(context.prompt, completion, { ...options, ...(isRaw && { format: "chat" }) });
    const values = valuesOf(conversation, context);
    const judged = template.names.some((name) => name.startsWith("messages")) ? "messages" : "completion";
    const whole = String(values[judged]);
    async function keeping(characters: number): Promise<Passage> {
      const kept = { ...values, [judged]: whole.slice(whole.length - characters) };
      const markup = markupOf(template.fill(kept, (value) => (isRaw ? tokenizer.hide(value) : value)));
      const { tokens, types } = await tokenizeWithin(tokenizer, [markup], false, { ...options, truncate: false });
      const isTruncated = characters < whole.length;
      return { text: markup, tokens, types, reads: [tokens.length - 1], asked: [ids], isTruncated };
    }
    return { passages: [await (options.truncate ? longestFitting(whole.length, keeping) : keeping(whole.length))] };
  };
  return {
    layout,
    labels: labels.map(String),
    settings: { template: source, system, answer_prefix: prefix, label_ids: ids },
  };
}

/** Only what is judged is cut. A verdict without the instructions or the reference would mean nothing. */
async function longestFitting(length: number, keeping: (characters: number) => Promise<Passage>): Promise<Passage> {
  const attempt = (characters: number): Promise<Passage | undefined> =>
    keeping(characters).catch((error: unknown) => {
      if (error instanceof ResultError && error.code === "input_too_long") return undefined;
      throw error;
    });
  let best = await attempt(length);
  for (let [fits, over] = [0, best ? 0 : length]; over - fits > 1; ) {
    // Doubling first keeps each attempt near the limit's size, however long the text is.
    const characters = Math.min(2 * fits + 256, (fits + over) >> 1);
    const passage = await attempt(characters);
    if (passage) [best, fits] = [passage, characters];
    else over = characters;
  }
  if (best) return best;
  const message = "The verifier's template, prompt and reference leave no room for the completion. Shorten them.";
  throw new ResultError("input_too_long", message);
}
