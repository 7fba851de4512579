// The Jinja library ignores the argument of strip(), lstrip() and rstrip(), and has JavaScript's idea of whitespace.
// Qwen3's template calls lstrip('\n'), so an answer that starts with a space would lose it and score differently.

/** The variable under which `pythonStrip` must be given to a template that has been rewritten. */
export const STRIP_VARIABLE = "python_strip";

const PYTHON_WHITESPACE =
  "\t\n\v\f\r\x1c\x1d\x1e\x1f \x85\xa0\u1680\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200a" +
  "\u2028\u2029\u202f\u205f\u3000";
const METHODS = new Set(["strip", "lstrip", "rstrip"]);

/** As much of the library's syntax tree as the rewriting reads. */
interface Syntax {
  type: string;
  value?: unknown;
  callee?: Syntax;
  args?: Syntax[];
  object?: Syntax;
  property?: Syntax;
  operand?: Syntax;
  filter?: Syntax;
}

export function pythonStrip(method: string, text: unknown = "", characters?: string | null): string {
  if (typeof text !== "string") throw new Error(`${method}() needs a string`);
  const stripped = [...(characters ?? PYTHON_WHITESPACE)];
  let [start, end] = [0, text.length];
  const leading = (): number => stripped.find((each) => text.startsWith(each, start))?.length ?? 0;
  const trailing = (): number => stripped.find((each) => text.endsWith(each, end))?.length ?? 0;
  while (method !== "rstrip" && leading() > 0) start += leading();
  while (method !== "lstrip" && end > start && trailing() > 0) end -= trailing();
  return text.slice(start, end);
}

/** Turns each stripping method and `trim` filter of a parsed template into a call of `pythonStrip`. */
export function rewriteStrips(tree: unknown): void {
  if (typeof tree !== "object" || tree === null) return;
  for (const child of tree instanceof Map ? [...tree] : Object.values(tree)) rewriteStrips(child);
  const node = tree as Syntax;
  const { type, callee, filter } = node;
  const method = callee?.property?.value as string;
  if (type === "CallExpression" && callee?.object && METHODS.has(method)) {
    Object.assign(node, stripCall(method, [callee.object, ...(node.args ?? [])]));
  } else if (type === "FilterExpression" && node.operand && (filter?.callee ?? filter)?.value === "trim") {
    Object.assign(node, stripCall("strip", [node.operand, ...(filter?.args ?? [])]));
  }
}

function stripCall(method: string, args: Syntax[]): Syntax {
  const callee = { type: "Identifier", value: STRIP_VARIABLE };
  return { type: "CallExpression", callee, args: [{ type: "StringLiteral", value: method }, ...args] };
}
