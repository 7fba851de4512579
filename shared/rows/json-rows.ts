import { Buffer } from "node:buffer";
import { messageOf, RequestError } from "../errors.ts";
import { parseJson } from "../json.ts";
import { formatBytes, LIMITS } from "../limits.ts";
import { splitLines } from "../lines.ts";
import { decodeUtf8, peek } from "./chunks.ts";
import { type FileRow, ROW_TOO_LARGE } from "./table.ts";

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
  const { head, all } = await peek(decodeUtf8(bytes), holdsTwoLines());
  if (opensDocument(head.join(""))) return yield* rowsOfDocument(await wholeText(all), warn);
  let number = 0;
  for await (const line of splitLines(all, LIMITS.rowBytes)) {
    number++;
    if (line.length > LIMITS.rowBytes || line.trim() !== "") yield rowOfLine(line, `Line ${number}`);
  }
}

function holdsTwoLines(): (chunk: string) => boolean {
  let text = "";
  return (chunk) => {
    text += chunk;
    return text.length > LIMITS.rowBytes || (chunk.includes("\n") && firstLines(text).length > 2);
  };
}

/** The first two lines that are not blank, and then an empty one if they are whole. */
function firstLines(text: string): string[] {
  const [first = "", second] = text.trimStart().split("\n", 2);
  if (second === undefined) return [first.trim()];
  const rest = text.trimStart().slice(first.length).trimStart();
  const end = rest.indexOf("\n");
  return end === -1 ? [first.trim(), rest.trim()] : [first.trim(), rest.slice(0, end).trim(), ""];
}

function opensDocument(head: string): boolean {
  const [first = "", second] = firstLines(head);
  if (!first.startsWith("{")) return /^\[\s*($|[{[\]"])/.test(first);
  // The head may end inside a long first line, which is a request or else a row that is too large.
  if (second === undefined && head.length > LIMITS.rowBytes) return /"groups"\s*:\s*\[/.test(first);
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

async function wholeText(chunks: AsyncIterable<string>): Promise<string> {
  let text = "";
  for await (const chunk of chunks) {
    text += chunk;
    if (text.length <= LIMITS.documentBytes) continue;
    const limit = formatBytes(LIMITS.documentBytes);
    throw new RequestError("limit_exceeded", `It is one JSON document of over ${limit}. Save it as JSON Lines.`);
  }
  return text;
}

function* rowsOfDocument(text: string, warn: (message: string) => void): Generator<FileRow> {
  const document = parseJson(text, DOCUMENT_VALUES);
  const unread = groupsOf(document) ? Object.keys(document as object).filter((name) => name !== "groups") : [];
  if (unread.length > 0) warn(`Only the file's groups are read, and not its ${unread.slice(0, 10).join(", ")}.`);
  const values = Array.isArray(document) ? document : (groupsOf(document) ?? [document]);
  for (const [index, value] of values.entries()) yield { place: `Item ${index + 1}`, value };
}

function rowOfLine(line: string, place: string): FileRow {
  if (Buffer.byteLength(line) > LIMITS.rowBytes) return { place, problem: ROW_TOO_LARGE };
  try {
    return { place, value: parseJson(line) };
  } catch (error) {
    const endsInReturns = line.includes("}\r{");
    return { place, problem: endsInReturns ? "Its lines end in CR alone. Save it with LF or CRLF." : messageOf(error) };
  }
}
