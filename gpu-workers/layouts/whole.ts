import { type Conversation, conversationOf, joinedText } from "../../shared/conversation/conversation.ts";
import { ResultError } from "../../shared/errors.ts";
import { tokenizeWithin } from "../text/length-limit.ts";
import { PromptTemplate, valuesOf } from "../text/prompt-template.ts";
import { pythonStrip } from "../text/python-strip.ts";
import { type Context, type Layout, type LayoutParts, openingOf, withSystem } from "./layout.ts";

/** For a model that gives a completion one score: an encoder at its first token, and a decoder at its last. */
export function wholeLayout(parts: LayoutParts): Layout {
  const { text, description, isEncoder, options } = parts;
  const { tokenizer } = text;
  const template = description.template == null ? undefined : new PromptTemplate(description.template);

  function textsOf(conversation: Conversation, context: Context): { texts: string[]; isFramed: boolean } {
    const turns = withSystem([...conversation.prompt, ...conversation.completion], description.system);
    if (options.format === "raw") {
      // The prompt is the trainer's own rendering, so its special tokens are meant. The policy's are not.
      const joined = tokenizer.trust(joinedText(conversation.prompt)) + joinedText(conversation.completion);
      return { texts: [joined], isFramed: isEncoder };
    }
    if (template) {
      const filled = template.fill(valuesOf(conversation, context), (value) => tokenizer.hide(value));
      const { cls_token } = text.namedTokens;
      const hasOwnFrame = !!cls_token && description.template?.startsWith(cls_token);
      return { texts: [ended(tokenizer.trust(filled))], isFramed: isEncoder && !hasOwnFrame };
    }
    if (text.template) return { texts: [ended(text.render(turns, context.tools, options))], isFramed: false };
    // A pair: everything before the last turn, then that turn.
    const pair = [turns.slice(0, -1), turns.slice(-1)].filter(({ length }) => length > 0);
    return { texts: pair.map(joinedText), isFramed: true };
  }

  /** As OpenRLHF's trainer ends a text. */
  function ended(markup: string): string {
    if (!description.eos) return markup;
    const stripped = pythonStrip("rstrip", markup, "\n");
    const eos = tokenizer.trust(text.namedTokens.eos_token ?? "");
    return stripped.endsWith(eos) ? stripped : `${stripped} ${eos}`;
  }

  return async (context, completion) => {
    const { texts, isFramed } = textsOf(conversationOf(context.prompt, completion, options), context);
    const opening = openingOf(parts, texts[0] ?? "");
    const { tokens, types, isTruncated } = await tokenizeWithin(tokenizer, texts, isFramed, options, opening.ids);
    if (tokens.length === 0) {
      throw new ResultError("invalid_completion", "The prompt and the completion are both empty.");
    }
    if (!text.givesTokenTypes) types.fill(0);
    const read = isEncoder ? 0 : tokens.findLastIndex((token) => token !== parts.skippedToken);
    return {
      passages: [{ text: opening.text + texts.join("\n"), tokens, types, reads: [Math.max(read, 0)], isTruncated }],
    };
  };
}
