import { Buffer } from "node:buffer";
import { parseJson } from "../json.ts";
import { LIMITS } from "../limits.ts";
import { splitLines } from "../lines.ts";
import { peek } from "./chunks.ts";
import { isRequest, readJsonDocument } from "./json-document.ts";
import { rowOfJson } from "./json-text.ts";
import type { FileRow } from "./table.ts";

/**
 * Reads JSON Lines, or a JSON document: a list of rows, a request with `groups`, or indented rows.
 * The first lines tell them apart, since either is often saved under the other's extension.
 */
export async function* readJsonRows(
  bytes: AsyncIterable<Uint8Array>,
  warn: (message: string) => void,
): AsyncGenerator<FileRow> {
  const { head, all } = await peek(byteTexts(bytes), holdsTwoLines());
  if (opensDocument(head.join(""))) return yield* readJsonDocument(all, warn);
  let number = 0;
  for await (const line of splitLines(all, LIMITS.rowBytes)) {
    const row = rowOfJson(line, `Line ${++number}`);
    if (row) yield row;
  }
}

/** A character for each byte. Rows are decoded one by one, so that a damaged one fails alone. */
async function* byteTexts(bytes: AsyncIterable<Uint8Array>): AsyncGenerator<string> {
  for await (const { buffer, byteOffset, length } of bytes) {
    yield Buffer.from(buffer, byteOffset, length).toString("latin1");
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
function firstLines(head: string): string[] {
  const text = head.replace(/^\xef\xbb\xbf/, "").trimStart();
  const [first = ""] = text.split("\n", 1);
  const [second = "", third] = text.slice(first.length).trimStart().split("\n", 2);
  return third === undefined ? [first.trim(), second.trim()] : [first.trim(), second.trim(), ""];
}

function opensDocument(head: string): boolean {
  const [first = "", second = ""] = firstLines(head);
  if (!first.startsWith("{")) return /^\[\s*($|[{[\]"])/.test(first);
  const whole = parsedAlone(first);
  if (whole !== undefined) return isRequest(whole);
  if (/"groups"\s*:\s*\[/.test(first)) return true;
  // An unfinished line that a whole row follows is a damaged row.
  return /[{[,]/.test(first.slice(-1)) && first.length <= LIMITS.rowBytes && parsedAlone(second) === undefined;
}

function parsedAlone(line: string): unknown {
  try {
    return line.startsWith("{") ? parseJson(line) : undefined;
  } catch {
    return undefined;
  }
}
