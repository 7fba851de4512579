import { messageOf, RequestError } from "./errors.ts";
import { formatCount, LIMITS } from "./limits.ts";

export interface JsonScan {
  /** The text with Python's extensions rewritten as standard JSON. */
  standard: string;
  values: number;
}

/**
 * Measures JSON without building it, since parsing can take twenty times the text's memory.
 * Python writes NaN and Infinity, which become null, and integers beyond a double, which become strings.
 */
export function scanJson(text: string, maxValues: number = LIMITS.jsonValues): JsonScan {
  const marks = /[{[](?:\s*[}\]])?|[}\],"]|NaN|-?Infinity|-?\d[\d.eE+-]*/g;
  const pieces: string[] = [];
  let copiedTo = 0;
  let depth = 0;
  let values = 1;
  for (let match = marks.exec(text); match; match = marks.exec(text)) {
    const [mark] = match;
    if (mark === '"') marks.lastIndex = endOfString(text, marks.lastIndex);
    else if (mark === ",") values++;
    else if (mark === "}" || mark === "]") depth--;
    else if (mark.startsWith("{") || mark.startsWith("[")) {
      if (depth >= LIMITS.jsonDepth) {
        throw new RequestError("limit_exceeded", `The JSON is nested more than ${LIMITS.jsonDepth} deep. Flatten it.`);
      }
      if (mark.length === 1) {
        depth++;
        values++;
      }
    } else {
      const rewritten = rewriteNumber(mark);
      if (rewritten !== mark) {
        pieces.push(text.slice(copiedTo, match.index), rewritten);
        copiedTo = marks.lastIndex;
      }
    }
    // Rewrites are counted too, as text that is not JSON can have any number of them between two commas.
    if (values > maxValues || pieces.length > 2 * maxValues) {
      const limit = formatCount(maxValues);
      throw new RequestError("limit_exceeded", `The JSON has more than ${limit} values. Send it in smaller parts.`);
    }
  }
  return { standard: pieces.join("") + text.slice(copiedTo), values };
}

export function parseJson(text: string, maxValues?: number): unknown {
  const { standard } = scanJson(text, maxValues);
  try {
    return JSON.parse(standard);
  } catch (error) {
    const lineAt = (position: number): number => standard.slice(0, position).replace(/[^\n]+/g, "").length + 1;
    const reason = messageOf(error).replace(/at position (\d+).*/, (_, position: string) =>
      standard.includes("\n") ? `on line ${lineAt(Number(position))}` : `at position ${position}`,
    );
    throw new RequestError("invalid_json", `This is not valid JSON: ${reason}`);
  }
}

/** Undefined for a text that is not JSON, or is past the platform's limits on it. */
export function jsonIn(text: string): unknown {
  try {
    return parseJson(text);
  } catch (error) {
    if (error instanceof RequestError) return undefined;
    throw error;
  }
}

/** A string as it is, and anything else as JSON. */
export function asText(value: unknown): string {
  return typeof value === "string" ? value : JSON.stringify(value);
}

function rewriteNumber(mark: string): string {
  if (mark === "NaN" || mark.endsWith("Infinity")) return "null";
  return mark.length > 15 && /^-?[1-9]\d*$/.test(mark) && !Number.isSafeInteger(Number(mark)) ? `"${mark}"` : mark;
}

function endOfString(text: string, from: number): number {
  for (let quote = text.indexOf('"', from); quote !== -1; quote = text.indexOf('"', quote + 1)) {
    let backslashes = 0;
    while (text[quote - 1 - backslashes] === "\\") backslashes++;
    if (backslashes % 2 === 0) return quote + 1;
  }
  return text.length;
}
