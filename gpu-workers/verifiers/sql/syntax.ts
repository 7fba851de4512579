export interface Token {
  /** In upper case. */
  text: string;
  start: number;
  end: number;
  /** How many parentheses are open around it. */
  depth: number;
}

// A doubled quote reads as two strings side by side, which covers the same text.
const TOKEN = /--[^\n]*|\/\*[\s\S]*?(?:\*\/|$)|'[^']*'?|"[^"]*"?|`[^`]*`?|\[[^\]]*\]?|[\w$\x80-\uffff]+|\S/g;

/** Leaves out comments. A string or a quoted name is one token, with its quotes. */
export function tokensOf(sql: string): Token[] {
  const tokens: Token[] = [];
  let depth = 0;
  for (const { 0: text, index: start } of sql.matchAll(TOKEN)) {
    if (text.startsWith("--") || text.startsWith("/*")) continue;
    if (text === ")") depth--;
    tokens.push({ text: text.toUpperCase(), start, end: start + text.length, depth });
    if (text === "(") depth++;
  }
  return tokens;
}

/** Why this is not a single query, as far as its words show. */
export function formProblem(sql: string): string | undefined {
  const tokens = tokensOf(sql);
  const end = tokens.findIndex(({ text }) => text === ";");
  if (sql.includes("\0")) return "it has a NUL character";
  if (!["SELECT", "WITH", "VALUES"].includes(tokens[0]?.text ?? "")) return "it must start with SELECT, WITH or VALUES";
  if (end !== -1 && tokens.slice(end).some(({ text }) => text !== ";")) return "it must be one statement";
  return undefined;
}

export interface Ordering {
  /** The query through the last term of its ORDER BY. */
  unlimited: string;
  /** The expression for the rows that its LIMIT skips. */
  offset: string;
}

/** Undefined unless the outermost query has an ORDER BY. Those of subqueries and windows are in parentheses. */
export function orderingOf(sql: string): Ordering | undefined {
  const outer = tokensOf(sql).filter(({ text, depth }) => depth === 0 && text !== ";");
  const find = (word: string, from: number): number => outer.findIndex(({ text }, at) => at >= from && text === word);
  const between = (first: number, last: number): string => sql.slice(outer[first]?.start, outer[last]?.end);
  const last = outer.length - 1;
  const order = find("ORDER", 0);
  if (order === -1) return undefined;
  const limit = find("LIMIT", order);
  if (limit === -1) return { unlimited: between(0, last), offset: "0" };
  const [comma, offset] = [find(",", limit), find("OFFSET", limit)];
  return {
    unlimited: between(0, limit - 1),
    offset: comma !== -1 ? between(limit + 1, comma - 1) : offset !== -1 ? between(offset + 1, last) : "0",
  };
}
