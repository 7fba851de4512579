import { type Conversation, joinedText } from "../../shared/conversation/conversation.ts";
import type { Turn } from "../../shared/conversation/turns.ts";
import { ResultError } from "../../shared/errors.ts";
import { asText } from "../../shared/json.ts";
import { formatCount, LIMITS } from "../../shared/limits.ts";
import { valueAtKeys } from "../../shared/path.ts";
import type { Group } from "../../shared/schemas/group.ts";

const PLACEHOLDER = /\{\{([^{}]*)\}\}/g;
const NAME = /^(prompt|completion|messages|tools|reference(\.\w+)*)\??$/;
const ENCLOSING_TAG = /<(\w+)>\s*\{\{[^{}]*\}\}\s*<\/\1>/g;
const MAX_PLACEHOLDERS = 32;

export type Values = Partial<Record<"prompt" | "completion" | "messages" | "tools" | "reference", unknown>>;

/** A mistake in a template. The caller knows whose it is. */
export class TemplateMistake extends Error {}

/**
 * Text with `{{ placeholders }}` and no logic, so that any account can send one. A paragraph is left out when a
 * placeholder in it ends in `?` and has no value.
 */
export class PromptTemplate {
  readonly names: string[];
  readonly #paragraphs: string[];
  readonly #tags: RegExp;

  constructor(source: string) {
    this.names = namesIn(source);
    const unknown = source.includes("{%") ? "{%" : this.names.find((name) => !NAME.test(name));
    if (unknown !== undefined) {
      const known = "prompt, completion, messages, tools, reference and reference.FIELD";
      throw new TemplateMistake(
        `has ${JSON.stringify(unknown.slice(0, 60))}, but its placeholders can only be ${known}`,
      );
    }
    if (!this.names.some((name) => name === "completion" || name === "messages")) {
      throw new TemplateMistake("has neither {{ completion }} nor {{ messages }}");
    }
    if (this.names.length > MAX_PLACEHOLDERS) throw new TemplateMistake(`has over ${MAX_PLACEHOLDERS} placeholders`);
    this.#paragraphs = source.split("\n\n");
    const tag = `\\s{0,8}(?:${[...source.matchAll(ENCLOSING_TAG)].map(([, name]) => name).join("|") || "(?!)"})`;
    // An opening tag needs its ">", since "a < question.score" is a comparison.
    this.#tags = new RegExp(`<(?=\\s{0,8}/${tag}\\b|${tag}\\s{0,8}>)`, "gi");
  }

  /** A value cannot open or close a tag that encloses a placeholder. `protect` is applied to each as well. */
  fill(values: Values, protect: (text: string) => string = (text) => text): string {
    let characters = 0;
    const written = (name: string): string => {
      const text = textAt(values, name);
      if (text === undefined) {
        const message = `The template needs ${name}, which this group does not have. Add it, or use another template.`;
        throw new ResultError("invalid_reference", message);
      }
      characters += text.length;
      if (characters > LIMITS.requestBytes) {
        throw new ResultError("input_too_long", `The text has over ${formatCount(LIMITS.requestBytes)} characters.`);
      }
      return protect(text.replace(this.#tags, "&lt;"));
    };
    const isWanted = (paragraph: string): boolean =>
      namesIn(paragraph).every((name) => !name.endsWith("?") || textAt(values, name) !== undefined);
    return this.#paragraphs
      .filter(isWanted)
      .map((paragraph) => paragraph.replace(PLACEHOLDER, (_, name: string) => written(name.trim())))
      .join("\n\n");
  }
}

/** Several messages are JSON Lines, in which no text can pass itself off as another message. */
export function valuesOf({ prompt, completion }: Conversation, group: Pick<Group, "tools" | "reference">): Values {
  const lines = (turns: Turn[]): string =>
    turns.map(({ role, ...rest }) => JSON.stringify({ role, ...rest })).join("\n");
  return {
    prompt: prompt.some(({ role }) => role === "assistant") ? lines(prompt) : joinedText(prompt),
    completion: completion.length > 1 ? lines(completion) : joinedText(completion),
    get messages() {
      return lines([...prompt, ...completion]);
    },
    tools: group.tools?.length ? group.tools : undefined,
    reference: group.reference,
  };
}

function namesIn(text: string): string[] {
  return [...text.matchAll(PLACEHOLDER)].map(([, name = ""]) => name.trim());
}

function textAt(values: Values, name: string): string | undefined {
  const value = valueAtKeys(values, name.replace(/\?$/, "").split("."));
  if (value == null || (value === "" && name.startsWith("reference"))) return undefined;
  return asText(value);
}
