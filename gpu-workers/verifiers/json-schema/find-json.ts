import { messageOf, RequestError } from "../../../shared/errors.ts";
import { scanJson } from "../../../shared/json.ts";
import { formatCount, LIMITS } from "../../../shared/limits.ts";
import { fencesIn, lastTagged } from "../fences.ts";

/** The JSON that was found, with its value or why it has none. */
export type Found = { json: string; value: unknown } | { json: string | undefined; reason: string };

/** One piece is chosen, by the text's form alone: writing several gives no second chance. */
export function findJson(text: string, isStrict: boolean): Found {
  // Tags and fences in a text that is JSON as a whole are parts of its strings.
  const whole = read(text);
  if (isStrict || "value" in whole) return whole;
  const tagged = lastTagged(text, "answer") ?? lastTagged(text, "json");
  const inner = tagged === undefined ? whole : read(tagged);
  if ("value" in inner) return inner;
  const json = fenced(tagged ?? text) ?? longestBracketed(tagged ?? text);
  return json === undefined ? { json, reason: "The answer has no JSON." } : read(json);
}

function fenced(text: string): string | undefined {
  const fences = fencesIn(text);
  const unnamed = fences.findLast(({ language }) => language === "");
  const named = fences.findLast(({ language }) => /^json[c5]?$/.test(language));
  // A model that goes on from a block that the prompt opened writes only the closing fence, and perhaps prose.
  const isJson = (code: string): boolean => /^\s*[{[]/.test(code) || "value" in read(code);
  return named?.code ?? (unnamed && isJson(unnamed.code) ? unnamed.code : undefined);
}

/** Only outermost brackets count, and one that never closes runs to the end: a part of broken JSON is no answer. */
function longestBracketed(text: string): string | undefined {
  let [longest, start, depth, isInString] = ["", 0, 0, false];
  for (let at = 0; at < text.length; at++) {
    const character = text[at];
    if (isInString) {
      if (character === "\\") at++;
      isInString = character !== '"';
    } else if (character === "{" || character === "[") {
      if (depth++ === 0) start = at;
    } else if (depth > 0) {
      isInString = character === '"';
      if ((character === "}" || character === "]") && --depth === 0 && at + 1 - start >= longest.length)
        longest = text.slice(start, at + 1);
    }
  }
  return (depth > 0 && text.length - start >= longest.length ? text.slice(start) : longest) || undefined;
}

function read(written: string): Found {
  const json = written.trim();
  try {
    // The scan is only for its limits. What it forgives, such as NaN, is not JSON.
    scanJson(json);
    const value: unknown = JSON.parse(json);
    return isFiniteThroughout(value) ? { json, value } : { json, reason: "The JSON has a number beyond 1.8e308." };
  } catch (error) {
    const limits = `more than ${LIMITS.jsonDepth} levels or ${formatCount(LIMITS.jsonValues)} values`;
    const reason =
      error instanceof RequestError ? `The JSON has ${limits}.` : `The answer is not valid JSON: ${messageOf(error)}`;
    return { json, reason: reason.toWellFormed() };
  }
}

/** The validator would skip `maximum` for a number that parsed as infinite. */
function isFiniteThroughout(value: unknown): boolean {
  if (typeof value === "number") return Number.isFinite(value);
  return typeof value !== "object" || value === null || Object.values(value).every(isFiniteThroughout);
}
