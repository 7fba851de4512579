// Brings LaTeX, Markdown, Unicode and plain-text notation to one spelling. Its input is short, by MAX_LENGTH.
import { closingBrace } from "./brackets.ts";
import { spellUnit } from "./units.ts";

const SYMBOLS: Record<string, string> = {
  "−": "-",
  "–": "-",
  "×": "\\cdot ",
  "·": "\\cdot ",
  "⋅": "\\cdot ",
  "÷": "\\div ",
  "⁄": "/",
  "±": "\\pm ",
  "∓": "\\mp ",
  "√": " sqrt",
  "∛": "\\sqrt[3]",
  "∞": "\\infty ",
  "∪": "\\cup ",
  "∅": "\\emptyset ",
  "⟨": "(",
  "⟩": ")",
  "、": ",",
  "。": ".",
  π: "\\pi ",
  α: "\\alpha ",
  β: "\\beta ",
  θ: "\\theta ",
  λ: "\\lambda ",
};
const SYMBOL = new RegExp(`[${Object.keys(SYMBOLS).join("")}]`, "g");

/** Each spelling, and the commands that it replaces. */
const COMMANDS = new Map(
  Object.entries({
    "": "left right big Big bigg Bigg bigl bigr Bigl Bigr biggl biggr displaystyle textstyle rm bf limits",
    " ": "quad qquad",
    "\\frac": "dfrac tfrac cfrac",
    "\\binom": "dbinom tbinom",
    "\\cdot": "times ast",
    "\\emptyset": "varnothing",
    "\\{": "lbrace",
    "\\}": "rbrace",
    "(": "langle",
    ")": "rangle",
    "[": "lbrack",
    "]": "rbrack",
    "|": "mid vert lvert rvert",
    "\\setminus": "backslash",
    "<": "lt",
    ">": "gt",
    "≤": "le leq leqslant",
    "≥": "ge geq geqslant",
    "≠": "ne neq",
    "≈": "approx",
    "∈": "in",
    "°": "degree textdegree textcirc",
    "∀": "forall",
    "∃": "exists",
    " or ": "lor vee",
    " and ": "land wedge",
  }).flatMap(([spelling, names]) => names.split(" ").map((name) => [name, spelling] as const)),
);

const WRAPPER = /\\(text(?:bf|it|rm|normal)?|mbox|math(?:rm|bf|it)|boldsymbol|operatorname|boxed|fbox|underline) ?\{/;
const FUNCTION = /(?<![\\a-z])(sqrt|(?:arc)?(?:sin|cos|tan|cot)h?|csc|sec(?= ?\(| x)|ln|log|exp|pi)(?![a-z])/g;

function unwrap(source: string): string {
  let text = source;
  for (let found = WRAPPER.exec(text); found; found = WRAPPER.exec(text)) {
    const [before, start] = [text.slice(0, found.index), found.index + found[0].length];
    const end = closingBrace(text, start) ?? text.length;
    const inner = text.slice(start, end);
    const isUnit = /^(text|mbox|mathrm)/.test(found[1] ?? "") && /(\d|\}|\\pi)$/.test(before.trimEnd());
    const content = /[_^]$/.test(before) ? `{${inner}}` : ` ${isUnit ? spellUnit(inner.trim()) : inner} `;
    text = before + content + text.slice(end + 1);
  }
  return text;
}

/** In plain text, round brackets hold an exponent or what is under a root. */
function braceArguments(source: string): string {
  let text = source;
  for (const found of [...source.matchAll(/(?:\^|\\sqrt(?:\[\d+\])?) ?\(/g)].reverse()) {
    const start = found.index + found[0].length;
    const end = closingBrace(text, start, "()");
    if (end !== undefined) text = `${text.slice(0, start - 1)}{${text.slice(start, end)}}${text.slice(end + 1)}`;
  }
  return text;
}

function fromUnicode(text: string): string {
  return text
    .replace(/[⁰¹²³⁴-⁹⁺⁻ⁿ]+/g, "^{$&}")
    .replace(/[₀-₉]+/g, "_{$&}")
    .replace(/[¼-¾⅐-⅞]/g, " $&")
    .replace(/[①-⑳](?=[①-⑳])/g, "$&,")
    .replaceAll("ℤ", "\\mathbb{Z}")
    .replaceAll("ℝ", "\\mathbb{R}")
    .replaceAll("º", "°")
    .normalize("NFKC")
    .replace(SYMBOL, (symbol) => SYMBOLS[symbol] ?? symbol);
}

function withoutMarkup(text: string): string {
  return text
    .replace(/\\\\(?:\[\d+[a-z]{2}\])?|\\[()[\],;: ]|\\!|~|`/g, (found) =>
      found.startsWith("\\\\") ? " \\\\ " : found === "\\!" ? "" : " ",
    )
    .replace(/\s+/g, " ")
    .replace(/^ ?\*{1,2}([^*]+)\*{1,2}/, "$1")
    .replace(/<sup>([^<]*)<\/sup>/g, "^{$1}")
    .replace(/\\\$/g, "¤")
    .replace(/^([^$]*)\$(?=[ -]?[\d.])([^$]*)$/, "$1¤$2")
    .replaceAll("$", " ")
    .replace(/\\(?:left|right)\.|\\(?:text)?color ?\{\w+\}/g, "")
    .replace(/\\([a-zA-Z]+)/g, (command, name) => COMMANDS.get(name) ?? command);
}

/** A closing remark that says only what is assumed without it, as in `2k\pi, k ∈ ℤ`. */
const USUAL_DOMAINS = [
  /,? for (?:all|every|any) (?:real )?[a-z](?: ?∈[^,=]{1,30})?[ .]*$/,
  /,? for (?:some|any) (?:integer|constant) [a-zA-Z][ .]*$/,
  /,? where [a-zA-Z] is (?:an?|any) (?:arbitrary )?(?:integer|constant)[ .]*$/,
  /(?:,|,? where|,? for) ?[kn] ?∈ ?\\mathbb ?\{Z\}[ .]*$/,
];

const REWRITES: [RegExp, string][] = [
  [/\s+/g, " "],
  [/(?<=\d)\{,\} ?(?=\d{3}(?!\d))|(?<=(?<![\d.^_]|\\[a-z]+ ?)\d{1,3}) (?=\d{3}(?![\d/]))/g, ""],
  [/(?<=\d)\{,\}(?=\d)/g, "."],
  [/(?<=\d) , (?=\d{3}(?!\d))/g, ","],
  [/^ ?(?:negative|minus) (?=[\d\\])/i, "-"],
  [/^ ?"([^"]*)"/, "$1"],
  [/\\%/g, "%"],
  [/\^ ?(?:\\circ|\{ ?(?:\\circ|°) ?\}|°)|\\circ(?![a-z]| ?[a-z])/g, "°"],
  [/<=/g, "≤"],
  [/>=/g, "≥"],
  [/(?<= )!=/g, "≠"],
  [/ !/g, "!"],
  [/(?<=\d)(?:st|nd|rd|th|\^\{ ?(?:st|nd|rd|th) ?\})(?![a-z])/g, ""],
  ...USUAL_DOMAINS.map((remark): [RegExp, string] => [remark, ""]),
  [/\*\*/g, "^"],
  [/(?<=\d) x (?=10\^)/g, "\\cdot "],
  [/\\frac ?(\d) ?([\da-zA-Z])/g, "\\frac{$1}{$2}"],
  [/\\frac ?(\d) ?\{/g, "\\frac{$1}{"],
  [/(\\frac ?\{[^{}]*\}) ?([\da-zA-Z])/g, "$1{$2}"],
  [FUNCTION, "\\$1"],
  [/(\^|_|\\sqrt) ?(-?\d+(?:\.\d+)?)/g, "$1{$2}"],
  [/([_^]) ?(-?[a-zA-Z])/g, "$1{$2}"],
  [/\{([^{}]+)\\choose([^{}]+)\}/g, "\\binom{$1}{$2}"],
  [/\{([^{}]+)\\over(?![a-z])([^{}]+)\}/g, "\\frac{$1}{$2}"],
  [/(?<![\d.])(\d+) (\d+)\/(\d+)/g, "$1\\frac{$2}{$3}"],
  [/(?<![\d.])(\d+) ?(\\frac ?\{\d+\} ?\{\d+\})(?! ?\^)/g, "{$1+$2}"],
  [/(?<![\d./])(\d+) ?\/ ?(\d+)(?= ?[a-zA-Z\\(])/g, "\\frac{$1}{$2}"],
  [/(?<![\d.])(\d+) ?° ?(\d+) ?'(?!')/g, "{$1+$2/60}°"],
  [/(?<=\.\d*)\\(?:bar|dot|overline) ?(?:\{(\d+)\}|(\d))/g, "\\overline{$1$2}"],
  [/\b([ap])\.m\b\.?/gi, "$1m"],
];

/** Data sets hold `\frac` whose `\f` was read as an escape, and `\\frac` that was escaped twice. */
export function withEscapesMended(text: string): string {
  const mended = text.replace(
    /\t(?=ext|imes|heta|an\b|frac)|\f(?=rac|orall)|\r(?=ight)|[\b](?=oxed|egin|inom|eta)/g,
    (control) => JSON.stringify(control).slice(1, -1),
  );
  return mended.includes("\\begin") ? mended : mended.replace(/(?<!\\)\\\\(?=[a-z]{2})/g, "\\");
}

export function normalise(source: string): string {
  if (/^-?\d+(\.\d+)?$/.test(source)) return source;
  const plain = unwrap(withoutMarkup(fromUnicode(source)));
  const text = braceArguments(REWRITES.reduce((each, [pattern, to]) => each.replace(pattern, to), plain));
  return text.replace(/(?<![ .,;])[ .,;]+$/, "").trim();
}

/** For telling whether two texts are the same. A space counts only between digits, and case only outside words. */
export function compact(text: string): string {
  return text
    .replace(/(?<![\\\p{L}])\p{L}{2,}/gu, (word) => word.toLowerCase())
    .replace(/^(?:the|an?) (?=\p{L}{3})/u, "")
    .replace(/(?<!\d) | (?!\d)/g, "");
}
