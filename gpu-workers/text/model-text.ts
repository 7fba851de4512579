import type { Turn } from "../../shared/conversation/turns.ts";
import { ResultError } from "../../shared/errors.ts";
import { formatCount } from "../../shared/limits.ts";
import type { Description } from "../../shared/schemas/description.ts";
import type { Group } from "../../shared/schemas/group.ts";
import { sha256 } from "../checkpoint/digest.ts";
import { ChatTemplate, type Ending } from "./chat-template.ts";
import type { LengthLimit } from "./length-limit.ts";
import { Tokenizer } from "./tokenizer.ts";
import type { Vocabulary } from "./vocabulary.ts";

/** One model's tokenizer and chat template. */
export class ModelText {
  readonly template: ChatTemplate | undefined;
  readonly tokenizer: Tokenizer;
  readonly namedTokens: Record<string, string>;
  readonly givesTokenTypes: boolean;
  /** Equal for two models in which each ordinary token has the same id. */
  readonly vocabularyHash: string;

  private constructor({ definition, namedTokens, templates, givesTokenTypes }: Vocabulary, description: Description) {
    this.template = templates.default ? new ChatTemplate(templates.default, templates.toolUse, namedTokens) : undefined;
    const markup = [this.template?.plainChat, description.template, description.steps?.marker].join(" ");
    this.tokenizer = new Tokenizer(definition, markup);
    this.namedTokens = namedTokens;
    this.givesTokenTypes = givesTokenTypes;
    const { vocab } = definition.model;
    this.vocabularyHash = sha256(
      JSON.stringify(Array.isArray(vocab) ? vocab : Object.entries(vocab).sort((a, b) => a[1] - b[1])),
    );
  }

  static async load(vocabulary: Vocabulary, description: Description): Promise<ModelText> {
    const text = new ModelText(vocabulary, description);
    if (text.template) await text.tokenizer.refuseUnmatched(text.template.plainChat);
    return text;
  }

  /** The conversation in the chat template, ready to be tokenized. Only the template's own special tokens count. */
  render(turns: Turn[], tools: Group["tools"], limit: LengthLimit, ending?: Ending): string {
    // Each message takes a token at least, and rendering this many would block the worker for seconds.
    if (turns.length > limit.max_tokens && !limit.truncate) {
      const counts = `${formatCount(turns.length)} messages, and the model reads ${formatCount(limit.max_tokens)} tokens`;
      throw new ResultError("input_too_long", `The conversation has ${counts}. Shorten it.`);
    }
    const { tokenizer } = this;
    const template = this.template as ChatTemplate;
    return tokenizer.trust(template.render(tokenizer.hide(turns), tokenizer.hide(tools), ending));
  }
}
