import { randomBytes } from "node:crypto";
import { type Encoding, Tokenizer as NativeTokenizer } from "tokenizers";
import { messageOf } from "../../shared/errors.ts";
import { unsupported } from "../checkpoint/refusal.ts";
import type { TokenizerDefinition } from "./vocabulary.ts";

/**
 * A tokenizer in which no text can spell a special token. The native library has no such mode, so each special
 * token is renamed to a secret alias, and only markup that we trust is translated to the aliases. The whole
 * sequence is still tokenized at once, which keeps the ids at every seam as transformers has them.
 */
export class Tokenizer {
  readonly #native: NativeTokenizer;
  readonly #aliases = new Map<string, string>();
  readonly #placeholders = new Map<string, string>();
  readonly #spellings = new Map<string, string>();
  readonly #spelled: RegExp;
  readonly #spelledOrHidden: RegExp;

  /** `plainChat` is what the template makes of a plain exchange. Tokens in it mark turns, special or not. */
  constructor(definition: TokenizerDefinition, plainChat: string) {
    const secret = randomBytes(10).toString("hex");
    for (const [index, { content, special }] of definition.added_tokens.entries()) {
      const marksTurns = /^[<[]/.test(content) && !/^<\/?think>$/.test(content) && plainChat.includes(content);
      if (content.trim() === "" || !(special || marksTurns)) continue;
      // Lower-case ASCII survives every normalizer, and JSON inside a template.
      this.#aliases.set(content, `<${secret}-${index}>`);
      this.#placeholders.set(content, `${secret}p${index}p`);
      this.#spellings.set(`${secret}p${index}p`, content);
    }
    const longestFirst = [...this.#aliases.keys()].sort((a, b) => b.length - a.length);
    const spelled = longestFirst.map((text) => text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")).join("|") || "(?!)";
    this.#spelled = new RegExp(spelled, "g");
    this.#spelledOrHidden = new RegExp(`${spelled}|${secret}p\\d+p`, "g");
    try {
      this.#native = NativeTokenizer.fromString(JSON.stringify(renamed(definition, this.#aliases)));
    } catch (error) {
      throw unsupported(`tokenizer.json cannot be loaded (${messageOf(error)})`);
    }
  }

  /** Hides special spellings in a user's value, in keys too, before it goes into a template. */
  hide<Value>(value: Value): Value;
  hide(value: unknown): unknown {
    if (typeof value === "string") return value.replace(this.#spelled, (found) => this.#placeholders.get(found) ?? "");
    if (Array.isArray(value)) return value.map((item) => this.hide(item));
    if (typeof value !== "object" || value === null) return value;
    return Object.fromEntries(Object.entries(value).map(([key, item]) => [this.hide(key), this.hide(item)]));
  }

  /** Makes the spellings in `markup` count as special tokens, and turns hidden ones back into text. */
  trust(markup: string): string {
    return markup.replace(
      this.#spelledOrHidden,
      (found) => this.#aliases.get(found) ?? this.#spellings.get(found) ?? "",
    );
  }

  /** `isFramed` adds the tokenizer's own opening and closing tokens. */
  encode(texts: string[], isFramed: boolean): Promise<Encoding> {
    const [first = "", second] = texts.map((text) => text.toWellFormed());
    return this.#native.encode(first, second, { addSpecialTokens: isFramed });
  }

  /** Where a tokenizer fails to match a token that its template writes, it would split the alias into text. */
  async refuseUnmatched(markup: string): Promise<void> {
    const ids = (await this.encode([this.trust(markup)], false)).getIds();
    const spelled = markup.match(this.#spelled) ?? [];
    for (const spelling of new Set(spelled)) {
      const id = this.#native.tokenToId(this.#aliases.get(spelling) ?? "");
      if (ids.filter((other) => other === id).length < spelled.filter((other) => other === spelling).length) {
        throw unsupported(`its tokenizer does not read ${spelling}, as its chat template writes it, as one token`);
      }
    }
  }
}

function renamed(definition: TokenizerDefinition, aliases: Map<string, string>): unknown {
  const rename = (token: string): string => aliases.get(token) ?? token;
  const { vocab, merges, unk_token } = definition.model;
  const isKept = (merge: string | string[]): boolean => {
    const parts = typeof merge === "string" ? merge.split(" ") : merge;
    return !aliases.has(parts.join("")) && !parts.some((part) => aliases.has(part));
  };
  return {
    ...definition,
    truncation: null,
    padding: null,
    added_tokens: definition.added_tokens.map((token) => ({ ...token, content: rename(token.content) })),
    model: {
      ...definition.model,
      vocab: Array.isArray(vocab)
        ? vocab.map(([token, score]) => [rename(token), score])
        : Object.fromEntries(Object.entries(vocab).map(([token, id]) => [rename(token), id])),
      merges: merges?.filter(isKept),
      unk_token: unk_token && rename(unk_token),
      dropout: undefined,
    },
  };
}
