/** Where the group that opened just before `start` closes. */
export function closingBrace(text: string, start: number, [open, close]: string = "{}"): number | undefined {
  let depth = 1;
  for (let index = start; index < text.length; index++) {
    const character = text[index];
    if (character === "\\") index++;
    else if (character === open) depth++;
    else if (character === close && --depth === 0) return index;
  }
  return undefined;
}

/** How many brackets are open at each character. They need not match in kind, since those of `(0, 1]` do not. */
export function depthsOf(text: string): number[] {
  let depth = 0;
  return Array.from({ length: text.length }, (_, index) => {
    const character = text.charAt(index);
    if ("([{".includes(character) || text.startsWith("\\begin", index)) return depth++;
    if (")]}".includes(character) || text.startsWith("\\end", index)) depth = Math.max(0, depth - 1);
    return depth;
  });
}

/** Splits outside all brackets, by a global pattern. */
export function splitOutside(text: string, separator: RegExp): { parts: string[]; separators: string[] } {
  const found = [...text.matchAll(separator)];
  const depths = found.length > 0 ? depthsOf(text) : [];
  const [parts, separators]: [string[], string[]] = [[], []];
  let start = 0;
  for (const { 0: mark, index } of found.filter(({ index }) => depths[index] === 0)) {
    parts.push(text.slice(start, index).trim());
    separators.push(mark.trim());
    start = index + mark.length;
  }
  return { parts: [...parts, text.slice(start).trim()], separators };
}

/** When one pair of brackets encloses the whole text: the pair, as in `(]`, and what is inside. */
export function enclosure(text: string): { brackets: string; inner: string } | undefined {
  const [, open, inner = "", close] = /^(\\?\{|[([])(.*?)(\\?\}|[)\]])$/.exec(text) ?? [];
  if (!open || !close || depthsOf(text).slice(open.length, -1).includes(0)) return undefined;
  return { brackets: `${open.at(-1)}${close.at(-1)}`, inner: inner.trim() };
}

/** For each opening bracket: its closing one, and how the two are written for the parser. */
const PAIRS = new Map<string, [string, string, string]>([
  ["(", [")", "(", ")"]],
  ["[", ["]", "(", ")"]],
  ["{", ["}", "{", "}"]],
  ["|", ["|", "(\\operatorname{abs}(", "))"]],
  ["\\sqrt[", ["]", "\\sqrt[", "]"]],
  ["\\lfloor", ["\\rfloor", "(\\operatorname{floor}(", "))"]],
  ["\\lceil", ["\\rceil", "(\\operatorname{ceil}(", "))"]],
]);
const MAX_NESTING = 32;

/**
 * Pairs the brackets of an expression, or gives undefined. The parser backtracks over bars, square brackets and any
 * that do not match, which takes exponential time.
 */
export function withPlainBrackets(latex: string): string | undefined {
  const open: [string, string, string][] = [];
  let isBroken = false;
  let openedAt = 0;
  const plain = latex.replace(/\\sqrt\[|\\[lr](?:floor|ceil)|\\?[()[\]{}|]/g, (bracket, index) => {
    const [closer, , closing = ""] = open.at(-1) ?? [];
    // A bar opens where an operand is due.
    const isOperandDue = /(^|[-+*/]|\\cdot) ?$/.test(latex.slice(openedAt, index));
    const pair = PAIRS.get(bracket);
    if (bracket === closer && !(bracket === "|" && isOperandDue)) {
      open.pop();
      return closing;
    }
    isBroken ||= !pair || open.push(pair) > MAX_NESTING;
    openedAt = index + bracket.length;
    return pair?.[1] ?? "";
  });
  return isBroken || open.length > 0 ? undefined : plain;
}
