import { readRendered } from "../../shared/conversation/markup.ts";
import { opensReasoning, stripReasoning, withoutReasoning } from "../../shared/conversation/reasoning.ts";
import { completionContent, completionTurns, promptTurns, type Turn } from "../../shared/conversation/turns.ts";
import { ResultError } from "../../shared/errors.ts";
import { formatCount } from "../../shared/limits.ts";
import type { Completion, Group } from "../../shared/schemas/group.ts";
import type { ScorerInfo } from "../../shared/schemas/scorer.ts";
import { ChatTemplate } from "./chat-template.ts";
import { type Tokenized, tokenizeWithin } from "./length-limit.ts";
import { Tokenizer } from "./tokenizer.ts";
import type { Vocabulary } from "./vocabulary.ts";

export type TextOptions = Pick<ScorerInfo, "format" | "reasoning" | "max_tokens" | "truncate">;
type Context = Pick<Group, "prompt" | "tools">;

/** Turns a prompt and a completion into the token ids that one model expects. */
export class ModelText {
  readonly template: ChatTemplate | undefined;
  readonly #tokenizer: Tokenizer;
  readonly #isEncoder: boolean;
  readonly #givesTokenTypes: boolean;

  private constructor({ definition, namedTokens, templates, givesTokenTypes }: Vocabulary, isEncoder: boolean) {
    this.template = templates.default ? new ChatTemplate(templates.default, templates.toolUse, namedTokens) : undefined;
    this.#tokenizer = new Tokenizer(definition, this.template?.plainChat ?? "");
    this.#isEncoder = isEncoder;
    this.#givesTokenTypes = givesTokenTypes;
  }

  static async load(vocabulary: Vocabulary, isEncoder: boolean): Promise<ModelText> {
    const text = new ModelText(vocabulary, isEncoder);
    if (text.template) await text.#tokenizer.refuseUnmatched(text.template.plainChat);
    return text;
  }

  async tokenize(context: Context, completion: Completion, options: TextOptions): Promise<Tokenized> {
    const { texts, isFramed } =
      options.format === "raw" ? this.#joined(context, completion, options) : this.#chat(context, completion, options);
    const tokenized = await tokenizeWithin(this.#tokenizer, texts, isFramed, options);
    if (tokenized.tokens.length === 0) {
      throw new ResultError("invalid_completion", "The prompt and the completion are both empty.");
    }
    if (!this.#givesTokenTypes) tokenized.types.fill(0);
    return tokenized;
  }

  #joined({ prompt }: Context, completion: Completion, options: TextOptions): { texts: string[]; isFramed: boolean } {
    const content = completionContent(completion);
    if (typeof prompt !== "string" || typeof content !== "string") {
      throw new ResultError("invalid_completion", 'The format "raw" takes strings. Use "chat" for messages.');
    }
    const answer = options.reasoning === "strip" ? stripReasoning(content, opensReasoning(prompt)) : content;
    // The prompt is the trainer's own rendering, so its special tokens are meant. The policy's are not.
    return { texts: [this.#tokenizer.trust(prompt) + answer], isFramed: this.#isEncoder };
  }

  #chat(context: Context, completion: Completion, options: TextOptions): { texts: string[]; isFramed: boolean } {
    const turns = conversationOf(context.prompt, completion, options);
    if (!this.template) return { texts: pairOf(turns), isFramed: true };
    // Each message takes a token at least, and rendering this many would block the worker for seconds.
    if (turns.length > options.max_tokens && !options.truncate) {
      const counts = `${formatCount(turns.length)} messages, and the model reads ${formatCount(options.max_tokens)} tokens`;
      throw new ResultError("input_too_long", `The conversation has ${counts}. Shorten it.`);
    }
    const tokenizer = this.#tokenizer;
    const markup = this.template.render(tokenizer.hide(turns), tokenizer.hide(context.tools));
    return { texts: [tokenizer.trust(markup)], isFramed: false };
  }
}

function conversationOf(prompt: Group["prompt"], completion: Completion, options: TextOptions): Turn[] {
  let given = { prompt, completion: completionContent(completion) };
  let isReasoning = typeof prompt === "string" && opensReasoning(prompt);
  if (options.format === "rendered" && (typeof prompt === "string" || typeof given.completion === "string")) {
    if (typeof given.completion !== "string") {
      throw new ResultError("invalid_completion", 'The format "rendered" takes a completion as a string.');
    }
    given = readRendered(prompt, given.completion);
    // A think tag that ended the prompt's open turn is now part of the completion.
    isReasoning &&= typeof given.prompt === "string";
  }
  const answer = completionTurns(given.completion);
  return [
    ...promptTurns(given.prompt),
    ...(options.reasoning === "strip" ? withoutReasoning(answer, isReasoning) : answer),
  ];
}

/** For an encoder with no template: everything before the last turn, then that turn. */
function pairOf(turns: Turn[]): string[] {
  const texts = turns.map(({ content, tool_calls }) =>
    [content, ...(tool_calls ?? []).map((call) => JSON.stringify(call.function ?? call))].filter(Boolean).join("\n"),
  );
  const last = texts.splice(-1);
  return texts.length > 0 ? [texts.join("\n\n"), ...last] : last;
}
