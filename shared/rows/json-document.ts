import { RequestError } from "../errors.ts";
import { LIMITS } from "../limits.ts";
import { rowOfJson } from "./json-text.ts";
import { type FileRow, isCells } from "./table.ts";

/** How much text before a bracket is enough to see whether it opens `groups`. */
const KEY_CHARACTERS = 64;

export function isRequest(value: unknown): boolean {
  return isCells(value) && Array.isArray(value.groups) && value.prompt === undefined;
}

/** Reads the rows of lists, of requests and between them, holding one at a time. A character is a byte. */
export async function* readJsonDocument(
  chunks: AsyncIterable<string>,
  warn: (message: string) => void,
): AsyncGenerator<FileRow> {
  const splitter = new Splitter(warn);
  for await (const chunk of chunks) yield* splitter.rowsIn(chunk);
  yield* splitter.end();
}

/** Follows only quotes and brackets. Where those are right, a row with another fault fails alone. */
class Splitter {
  readonly #warn: (message: string) => void;
  #line = 1;
  #depth = 0;
  #isInString = false;
  #isEscaped = false;
  #tail = "";
  /** 1 in a list of rows, 2 in a request's groups, and otherwise 0. */
  #rowDepth = 0;
  #count = 0;
  /** The row so far. It stops growing once it is over the limit. */
  #row: { text: string; line: number; from: number; hasGroups?: true } | undefined;
  /** A request's text up to its groups. */
  #request: { text: string; line: number } | undefined;

  constructor(warn: (message: string) => void) {
    this.#warn = warn;
  }

  *rowsIn(chunk: string): Generator<FileRow> {
    for (let at = 0; at < chunk.length; at++) {
      const mark = chunk.charAt(at);
      if (mark === "\n") this.#line++;
      if (this.#isInString) {
        this.#isInString = this.#isEscaped || mark !== '"';
        this.#isEscaped = !this.#isEscaped && mark === "\\";
      } else if (mark > " " && mark <= "~") {
        const row = this.#step(mark, chunk, at);
        if (row) yield row;
      } else if (mark > "~" && this.#depth > 0) this.#row ??= { text: "", line: this.#line, from: at };
    }
    this.#keep(chunk, chunk.length);
    if (this.#row) this.#row.from = 0;
    this.#tail = (this.#tail + chunk.slice(-KEY_CHARACTERS)).slice(-KEY_CHARACTERS);
  }

  *end(): Generator<FileRow> {
    if (this.#depth > 0 || this.#isInString) throw this.#broken("is cut short, or leaves a quote or a bracket open");
    const row = this.#take("", 0);
    if (row) yield row;
  }

  #step(mark: string, chunk: string, at: number): FileRow | undefined {
    const isCloser = mark === "]" || mark === "}";
    if (this.#depth === this.#rowDepth && (mark === "," || isCloser)) {
      if (isCloser && (mark === "}" || this.#depth === 0)) throw this.#broken("has a stray quote or bracket");
      const row = this.#take(chunk, at);
      if (isCloser) this.#closeList(at);
      return row;
    }
    if (mark === "[" && this.#depth === 0) {
      const row = this.#take(chunk, at);
      this.#rowDepth = ++this.#depth;
      return row;
    }
    this.#row ??= { text: "", line: this.#line, from: at };
    if (mark === '"') this.#isInString = true;
    else if (mark === "[" || mark === "{") {
      if (++this.#depth === 2 && this.#rowDepth === 0 && mark === "[") this.#enterIfGroups(chunk, at);
    } else if (isCloser && --this.#depth === 0) return this.#takeOutermost(chunk, at + 1);
    return undefined;
  }

  #enterIfGroups(chunk: string, at: number): void {
    const before = (this.#tail + chunk.slice(Math.max(0, at - KEY_CHARACTERS), at)).slice(-KEY_CHARACTERS);
    if (!this.#row || this.#row.hasGroups || !/"groups"\s*:\s*$/.test(before)) return;
    this.#row.hasGroups = true;
    this.#keep(chunk, at);
    const opening = rowOfJson(`${this.#row.text}[]}`, "");
    if (!(opening && "value" in opening && isRequest(opening.value))) return;
    [this.#request, this.#row, this.#rowDepth] = [this.#row, undefined, 2];
  }

  #closeList(at: number): void {
    this.#depth--;
    this.#rowDepth = 0;
    if (this.#request) {
      this.#row = { text: `${this.#request.text}[`, line: this.#request.line, from: at, hasGroups: true };
    }
  }

  /** A request's groups have been given already, and the rest of it is no row. */
  #takeOutermost(chunk: string, end: number): FileRow | undefined {
    const row = this.#take(chunk, end);
    const request = this.#request;
    this.#request = undefined;
    if (!request || !row || !("value" in row)) return row;
    this.#count--;
    const unread = Object.keys(row.value as object).filter((name) => name !== "groups");
    if (unread.length > 0) {
      this.#warn(`Only the file's groups are read, and not its ${unread.slice(0, 10).join(", ").slice(0, 400)}.`);
    }
    return undefined;
  }

  #keep(chunk: string, end: number): void {
    if (!this.#row) return;
    if (this.#row.text.length <= LIMITS.rowBytes) this.#row.text += chunk.slice(this.#row.from, end);
    this.#row.from = end;
  }

  #take(chunk: string, end: number): FileRow | undefined {
    if (!this.#row) return undefined;
    this.#keep(chunk, end);
    const { text, line } = this.#row;
    this.#row = undefined;
    const row = rowOfJson(text, `Item ${++this.#count}${line > 1 ? `, line ${line}` : ""}`);
    if (!row || "value" in row) return row;
    // The parser counts lines from the row's first.
    return { ...row, problem: row.problem.replace(/(?<=on line )\d+$/, (own) => `${line + Number(own) - 1}`) };
  }

  #broken(cause: string): RequestError {
    const place = `item ${this.#count + 1}, on line ${this.#row?.line ?? this.#line}`;
    return new RequestError("invalid_json", `Its JSON ${cause}, so the rows from ${place}, cannot be told apart.`);
  }
}
