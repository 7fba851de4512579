import { excerpt } from "../verifier.ts";

const DECIMAL = /^[+-]?(\d+\.\d*|\.\d+)(e[+-]?\d+)?$/i;
const NUMBER = /^[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?$/i;

/** Says where what was printed differs from what is expected, if it does. Spacing and blank lines do not count. */
export function differenceOf(printed: string, expected: string, tolerance: number): string | undefined {
  const [own = [], wanted = []] = [printed, expected].map((text) =>
    text
      .split("\n")
      .map((line) => line.trim())
      .filter(Boolean),
  );
  const isSameWord = (word: string, other = ""): boolean =>
    word === other ||
    (DECIMAL.test(word) &&
      NUMBER.test(other) &&
      Math.abs(+word - +other) <= tolerance * Math.max(1, Math.abs(+word)) &&
      // Past this, doubles take neighbouring integers for one.
      (tolerance > 0 || Math.abs(+word) < Number.MAX_SAFE_INTEGER));
  function isSameLine(line: string, other = ""): boolean {
    if (line === other) return true;
    const [words = [], others = []] = [line, other].map((each) => each.split(/\s+/));
    return words.length === others.length && words.every((word, index) => isSameWord(word, others[index]));
  }
  const wrong = wanted.findIndex((line, index) => !isSameLine(line, own[index]));
  if (wrong === -1 && own.length === wanted.length) return undefined;
  const at = wrong === -1 ? wanted.length : wrong;
  const shown = (line: string | undefined): string =>
    line === undefined ? "nothing" : JSON.stringify(excerpt(line, 80));
  return `Line ${at + 1} is ${shown(own[at])}, where ${shown(wanted[at])} is expected.`;
}
