// The structure of an answer, as IFEval's checker reads it, but in linear time.
import { countMatches } from "./words.ts";

export function countPlaceholders(text: string): number {
  return countMatches(text, /\[[^[\]\n]*\]/g);
}

/** Any line that starts with a hyphen or a single asterisk, so a rule (`---`) is one too. */
export function countBullets(text: string): number {
  const lines = text.split("\n").map((line) => line.trimStart());
  let count = lines.filter((line) => line.startsWith("-")).length;
  for (let index = 0; index < lines.length; index++) {
    const line = lines[index] as string;
    // An asterisk alone takes the next line as its text.
    if (line === "*" ? ++index < lines.length : /^\*[^*]/.test(line)) count++;
  }
  return count;
}

export function countHighlights(text: string): number {
  const spans = [/\*([^\n*]*)\*/g, /\*\*([^\n*]*)\*\*/g].flatMap((pattern) => [...text.matchAll(pattern)]);
  return spans.filter(([, inside]) => inside?.trim()).length;
}

export function hasTitle(text: string): boolean {
  return text.split("\n").some((line) => {
    const [start, end] = [line.indexOf("<<"), line.lastIndexOf(">>")];
    return start !== -1 && end > start && trimEnd(trimStart(line.slice(start, end), "<"), ">").trim() !== "";
  });
}

/** The parts between dividers, or undefined if one in the middle is blank. */
export function dividedParts(text: string, divider: string): string[] | undefined {
  const parts = text.split(divider).map((part) => part.trim());
  return parts.slice(1, -1).includes("") ? undefined : parts.filter(Boolean);
}

/** In lower case, without opening quotes, and up to its first punctuation. */
export function firstWord(paragraph: string): string {
  const [word = ""] = paragraph.trim().split(/\s/, 1);
  const [letters = ""] = trimStart(trimStart(word, "'"), '"').split(/[.,?!'"]/, 1);
  return letters.toLowerCase();
}

export function isJson(text: string): boolean {
  const inside = text
    .trim()
    .replace(/^```(json|Json|JSON)?/, "")
    .replace(/```$/, "");
  try {
    JSON.parse(inside.trim());
    return true;
  } catch {
    return false;
  }
}

function trimStart(text: string, character: string): string {
  let start = 0;
  while (text[start] === character) start++;
  return text.slice(start);
}

export function trimEnd(text: string, character: string): string {
  let end = text.length;
  while (text[end - 1] === character) end--;
  return text.slice(0, end);
}
