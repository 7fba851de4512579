// Gives an answer the reference's letters, where the choice of a letter carries no meaning.

const TOKEN = /\\[a-zA-Z]+|[a-zA-Z]{3,}|[a-zA-Z]/g;
const ARGUMENT = /^[a-zA-Z] ?\(([a-z])\) ?=/;

function swapped(text: string, own: string, wanted: string): string {
  return text.replace(/\\[a-zA-Z]+|[a-zA-Z]/g, (token) => (token === own ? wanted : token === wanted ? own : token));
}

/** The single letter that `text` has and `other` lacks. What an equation names on its left is not counted. */
function ownLetter(text: string, other: string): string | undefined {
  const others = new Set(other.match(TOKEN));
  const letters = new Set(text.slice(text.indexOf("=") + 1).match(TOKEN));
  const [only, second] = [...letters].filter((token) => token.length === 1 && !others.has(token));
  return second ? undefined : only;
}

const countsTurns = (text: string, letter: string): boolean =>
  /[kmn]/.test(letter) && new RegExp(String.raw`(?<![a-z])${letter} ?\\pi|\\pi ?${letter}(?![a-z])`).test(text);

/** `f(m) = 2m` says what `f(n) = 2n` does, `x + c` what `x + C` does, and `1 + n\pi` what `1 + k\pi` does. */
export function inLettersOf(reference: string, given: string): string {
  const [argument, wantedArgument] = [given, reference].map((text) => ARGUMENT.exec(text)?.[1]);
  const text = argument && wantedArgument ? swapped(given, argument, wantedArgument) : given;
  const [own, wanted] = [ownLetter(text, reference), ownLetter(reference, text)];
  if (!own || !wanted) return text;
  const isConstant = /^(?:cC|Cc)$/.test(own + wanted) && reference.includes("x");
  const isPeriod = countsTurns(text, own) && countsTurns(reference, wanted) && /[+-]|\\pm/.test(reference);
  return isConstant || isPeriod ? swapped(text, own, wanted) : text;
}
