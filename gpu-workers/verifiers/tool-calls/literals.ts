// Reads Python's literals and calls, of which JSON is nearly a subset. Nothing is evaluated.

/** The source of a pattern. */
export const DOTTED_NAME = "[\\p{L}_][\\p{L}\\p{N}_.-]{0,255}";

/** One object for every failure, since a text can have a million and a stack trace is slow to make. */
export const UNREADABLE = new Error("The text is not a literal.");

const MAX_DEPTH = 64;
const MAX_VALUES = 500_000;
const SPACE = /\s*/y;
const CALL_START = new RegExp(`(${DOTTED_NAME})\\(`, "uy");
const KEYWORD = /([\p{L}_$][\p{L}\p{N}_-]{0,255})\s{0,8}=/uy;
const QUOTE = /([rRuU]?)("""|'''|"|')/y;
const NUMBER = /[-+]?(?:\d[\d_]*(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?/y;
const CONSTANT = /(?:[Tt]rue|[Ff]alse|None|null)\b/y;
const ESCAPE = /\\(?:x[\da-fA-F]{2}|u[\da-fA-F]{4}|U00(?:0[\da-fA-F]|10)[\da-fA-F]{4}|[0-7]{1,3}|.)/gs;
const ESCAPED: Record<string, string> = {
  a: "\x07",
  b: "\b",
  f: "\f",
  n: "\n",
  r: "\r",
  t: "\t",
  v: "\v",
  "\n": "",
  "\\": "\\",
  "'": "'",
  '"': '"',
};

export interface PythonCall {
  name: string;
  positional: unknown[];
  keywords: Map<string, unknown>;
}

/** A place in a text. After a failure it stays where the reading stopped, so no text need be read twice. */
export class Cursor {
  readonly text: string;
  at = 0;
  private values = 0;

  constructor(text: string) {
    this.text = text;
  }

  /** Moves past any space, and past the token or sticky pattern if it comes next. */
  take(token: string | RegExp): string[] | undefined {
    const match = this.peek(token);
    this.at += match?.[0]?.length ?? 0;
    return match;
  }

  /** Moves past any space only. */
  peek(token: string | RegExp): string[] | undefined {
    SPACE.lastIndex = this.at;
    this.at += SPACE.exec(this.text)?.[0].length ?? 0;
    if (typeof token === "string") return this.text.startsWith(token, this.at) ? [token] : undefined;
    token.lastIndex = this.at;
    return token.exec(this.text) ?? undefined;
  }

  expect(token: string | RegExp): string[] {
    const match = this.take(token);
    if (!match) throw UNREADABLE;
    return match;
  }

  /** The text up to a token, which is passed too. */
  until(token: string): string {
    const [start, end] = [this.at, this.text.indexOf(token, this.at)];
    this.at = end === -1 ? this.text.length : end + token.length;
    if (end === -1) throw UNREADABLE;
    return this.text.slice(start, end);
  }

  items<Item>(closing: string, read: () => Item): Item[] {
    const items: Item[] = [];
    while (!this.take(closing)) {
      if (++this.values > MAX_VALUES) throw UNREADABLE;
      items.push(read());
      if (!this.peek(closing)) this.expect(",");
    }
    return items;
  }

  call(): PythonCall {
    const [, name = ""] = this.expect(CALL_START);
    const call: PythonCall = { name, positional: [], keywords: new Map() };
    this.items(")", () => {
      const [, keyword] = this.take(KEYWORD) ?? [];
      if (keyword === undefined ? call.keywords.size > 0 : call.keywords.has(keyword)) throw UNREADABLE;
      if (keyword === undefined) call.positional.push(this.literal());
      else call.keywords.set(keyword, this.literal());
    });
    return call;
  }

  /** A tuple becomes a list, and a dict's keys strings, as in JSON. */
  literal(depth = 0): unknown {
    if (depth > MAX_DEPTH) throw UNREADABLE;
    const inner = (): unknown => this.literal(depth + 1);
    if (this.take("[")) return this.items("]", inner);
    if (this.take("{")) return Object.fromEntries(this.items("}", () => [this.key(), inner()]));
    if (!this.take("(")) return this.scalar();
    if (this.take(")")) return [];
    const first = inner();
    if (this.take(")")) return first;
    this.expect(",");
    return [first, ...this.items(")", inner)];
  }

  private key(): string {
    const key = String(this.scalar());
    this.expect(":");
    return key;
  }

  private scalar(): unknown {
    const [, prefix = "", quote] = this.take(QUOTE) ?? [];
    if (quote) return /r/i.test(prefix) ? this.quoted(quote) : this.quoted(quote).replace(ESCAPE, unescaped);
    const [constant] = this.take(CONSTANT) ?? [];
    if (constant) return /^n/i.test(constant) ? null : /^t/i.test(constant);
    const digits = this.expect(NUMBER)[0]?.replace(/_|^\+/g, "") ?? "";
    // The edge keeps the digits of such integers in strings too.
    return /^-?\d+$/.test(digits) && !Number.isSafeInteger(Number(digits)) ? digits : Number(digits);
  }

  private quoted(quote: string): string {
    const start = this.at;
    while (!this.text.startsWith(quote, this.at)) {
      const character = this.text[this.at];
      if (character === undefined || (character === "\n" && quote.length === 1)) throw UNREADABLE;
      this.at = Math.min(this.at + (character === "\\" ? 2 : 1), this.text.length);
    }
    this.at += quote.length;
    return this.text.slice(start, this.at - quote.length);
  }
}

function unescaped(sequence: string): string {
  const body = sequence.slice(1);
  if (/^[0-7]/.test(body)) return String.fromCodePoint(Number.parseInt(body, 8));
  return body.length > 1 ? String.fromCodePoint(Number.parseInt(body.slice(1), 16)) : (ESCAPED[body] ?? sequence);
}

/** Undefined when the reading fails. */
export function attempt<Value>(read: () => Value): Value | undefined {
  try {
    return read();
  } catch (error) {
    if (error === UNREADABLE) return undefined;
    throw error;
  }
}

/** Undefined unless the whole text is one literal. */
export function wholeLiteral(text: string): unknown {
  const cursor = new Cursor(text);
  const value = attempt(() => cursor.literal());
  return cursor.peek(/$/y) ? value : undefined;
}
