import { messageOf, RequestError } from "../errors.ts";
import { parseJson } from "../json.ts";
import { formatBytes, LIMITS } from "../limits.ts";
import { splitLines } from "../lines.ts";

/** A row as its file has it. `place` is where its user would look for it, as in "Line 3". */
export type FileRow = { place: string; value: unknown } | { place: string; problem: string };

/** A document of this many values parses to about a gigabyte at worst. */
const DOCUMENT_VALUES = 10 * LIMITS.jsonValues;

/**
 * Reads JSON Lines, or one JSON document: a list of rows, a request with `groups`, or a single row.
 * The first lines tell them apart, since either is often saved under the other's extension.
 */
export async function* readJsonRows(
  bytes: AsyncIterable<Uint8Array>,
  warn: (message: string) => void,
): AsyncGenerator<FileRow> {
  const lines = splitLines(decodeUtf8(bytes), LIMITS.documentBytes);
  const head: string[] = [];
  const filled: string[] = [];
  while (filled.length < 2) {
    const { done, value } = await lines.next();
    if (done) break;
    head.push(value);
    if (value.trim() !== "") filled.push(value.trim());
  }
  if (opensDocument(filled)) return yield* rowsOfDocument(await joinLines(head.join("\n"), lines), warn);
  let number = 0;
  for (const part of [head, lines]) {
    for await (const line of part) {
      number++;
      if (line.trim() !== "") yield rowOfLine(line, `Line ${number}`);
    }
  }
}

async function* decodeUtf8(bytes: AsyncIterable<Uint8Array>): AsyncGenerator<string> {
  const decoder = new TextDecoder("utf-8", { fatal: true, ignoreBOM: false });
  for await (const chunk of bytes) {
    try {
      yield decoder.decode(chunk, { stream: true });
    } catch {
      throw new RequestError("invalid_json", "It is not UTF-8 text. Save it as JSON or JSON Lines in UTF-8.");
    }
  }
  // The decoder is not flushed: a file that was cut inside a character has a last row that fails alone, as JSON.
}

function opensDocument([first = "", second]: string[]): boolean {
  if (!first.startsWith("{")) return /^\[\s*($|[{[\]"])/.test(first);
  const whole = parsedAlone(first);
  if (whole !== undefined) return groupsOf(whole) !== undefined;
  // An unfinished line that a whole row follows is a damaged row, unless it opens the list of groups.
  return /[{[,]/.test(first.slice(-1)) && (first.includes('"groups"') || parsedAlone(second ?? "") === undefined);
}

function parsedAlone(line: string): unknown {
  try {
    return line.startsWith("{") ? parseJson(line, DOCUMENT_VALUES) : undefined;
  } catch {
    return undefined;
  }
}

function groupsOf(document: unknown): unknown[] | undefined {
  const { groups, prompt } = (document ?? {}) as Record<string, unknown>;
  return Array.isArray(groups) && prompt === undefined ? groups : undefined;
}

async function joinLines(first: string, rest: AsyncIterable<string>): Promise<string> {
  let text = first;
  for await (const line of rest) {
    if (text.length > LIMITS.documentBytes) break;
    text += `\n${line}`;
  }
  if (text.length <= LIMITS.documentBytes) return text;
  const limit = formatBytes(LIMITS.documentBytes);
  throw new RequestError("limit_exceeded", `It is one JSON document of over ${limit}. Save it as JSON Lines.`);
}

function* rowsOfDocument(text: string, warn: (message: string) => void): Generator<FileRow> {
  const document = parseJson(text, DOCUMENT_VALUES);
  const unread = groupsOf(document) ? Object.keys(document as object).filter((name) => name !== "groups") : [];
  if (unread.length > 0) warn(`Only the file's groups are read, and not its ${unread.slice(0, 10).join(", ")}.`);
  const values = Array.isArray(document) ? document : (groupsOf(document) ?? [document]);
  for (const [index, value] of values.entries()) yield { place: `Item ${index + 1}`, value };
}

function rowOfLine(line: string, place: string): FileRow {
  // A character takes at most three bytes, so most lines need no encoding to be measured.
  const mayBeTooLong = 3 * line.length > LIMITS.rowBytes;
  if (line.length > LIMITS.rowBytes || (mayBeTooLong && new TextEncoder().encode(line).length > LIMITS.rowBytes)) {
    return { place, problem: `The row is over the limit of ${formatBytes(LIMITS.rowBytes)}. Make it several rows.` };
  }
  try {
    return { place, value: parseJson(line) };
  } catch (error) {
    const endsInReturns = line.includes("}\r{");
    return { place, problem: endsInReturns ? "Its lines end in CR alone. Save it with LF or CRLF." : messageOf(error) };
  }
}
