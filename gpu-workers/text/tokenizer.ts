import { randomBytes } from "node:crypto";
import { type Encoding, Tokenizer as NativeTokenizer } from "tokenizers";
import { messageOf } from "../../shared/errors.ts";
import { literally } from "../../shared/patterns.ts";
import { unsupported } from "../checkpoint/refusal.ts";
import type { TokenizerDefinition } from "./vocabulary.ts";

/** A private-use character, which no vocabulary joins to the text after it. */
const UNMERGEABLE = "\u{10FFFD}";

/**
 * A tokenizer in which no text can spell a special token. The native library has no such mode, so each special
 * token is renamed to a secret alias, and only markup that we trust is translated to the aliases. The whole
 * sequence is still tokenized at once, which keeps the ids at every seam as transformers has them.
 */
export class Tokenizer {
  /** Finds what `mark` makes, and captures its number. */
  readonly marks: RegExp;
  readonly #secret = randomBytes(10).toString("hex");
  /** Takes the space that some tokenizers put at the start of a text. */
  readonly #anchor: string;
  readonly #native: NativeTokenizer;
  readonly #aliases = new Map<string, string>();
  readonly #placeholders = new Map<string, string>();
  readonly #spellings = new Map<string, string>();
  readonly #spelled: RegExp;
  readonly #spelledOrHidden: RegExp;

  /** `markup` is what the model's format writes around a plain exchange. Its tokens mark turns, special or not. */
  constructor(definition: TokenizerDefinition, markup: string) {
    const secret = this.#secret;
    this.marks = new RegExp(`${secret}m(\\d+)m`, "g");
    const addsSpace = /"type":"(Prepend|Metaspace)"/.test(
      JSON.stringify([definition.normalizer, definition.pre_tokenizer]),
    );
    this.#anchor = addsSpace ? UNMERGEABLE : "";
    for (const [index, { content, special }] of definition.added_tokens.entries()) {
      const marksTurns = /^[<[]/.test(content) && !/^<\/?think>$/.test(content) && markup.includes(content);
      if (content.trim() === "" || !(special || marksTurns)) continue;
      // Lower-case ASCII survives every normalizer, and JSON inside a template.
      this.#aliases.set(content, `<${secret}-${index}>`);
      this.#placeholders.set(content, `${secret}p${index}p`);
      this.#spellings.set(`${secret}p${index}p`, content);
    }
    const longestFirst = [...this.#aliases.keys()].sort((a, b) => b.length - a.length);
    const spelled = longestFirst.map(literally).join("|") || "(?!)";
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

  async ids(text: string): Promise<number[]> {
    return text === "" ? [] : (await this.encode([text], false)).getIds();
  }

  /** The ids of text that goes on from `earlier`, with a token's boundary between them. */
  async idsAfter(earlier: string, text: string): Promise<number[]> {
    const lead = [...this.#aliases.values()].find((alias) => earlier.endsWith(alias)) ?? this.#anchor;
    const [leadIds, ids] = await Promise.all([this.ids(lead), this.ids(lead + text)]);
    return ids.slice(leadIds.length);
  }

  /** A text's ids, with the index at which each token ends in a string that has the text from `start`. */
  async locate(text: string, start: number): Promise<{ ids: number[]; ends: number[] }> {
    const encoding = await this.encode([text], false);
    // The library counts in code points.
    const indices = [start];
    for (const character of text) indices.push((indices.at(-1) ?? 0) + character.length);
    return { ids: encoding.getIds(), ends: encoding.getOffsets().map(([, end = 0]) => indices[end] ?? 0) };
  }

  /** The id of one token, as `trust` spells it. */
  idOf(token: string): number {
    return this.#native.tokenToId(token) as number;
  }

  spell(id: number): string {
    return this.reveal(this.#native.idToToken(id) ?? "");
  }

  /** Undoes `trust`, for showing a text. */
  reveal(text: string): string {
    const spellingOf = (_: string, index: string): string => this.#spellings.get(`${this.#secret}p${index}p`) ?? "";
    return text.replace(new RegExp(`<${this.#secret}-(\\d+)>`, "g"), spellingOf);
  }

  /** A numbered word that no user can spell, to find a place again after a template has been applied. */
  mark(number: number): string {
    return `${this.#secret}m${number}m`;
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
