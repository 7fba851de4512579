import { fencesIn, lastTagged } from "../fences.ts";
import { type Token, tokensOf } from "./syntax.ts";

export const MAX_QUERY_CHARACTERS = 100_000;

const GAP = String.raw`(?:\s|--[^\n]{0,200}\n){1,200}`;
const NAME = String.raw`(?:[^\s(]{1,80}|["[\x60][^\n"\]\x60]{1,80}["\]\x60])`;
// Statements that are not queries are recognised too, so that the SELECT inside one is not taken for the answer.
const STATEMENT = [
  String.raw`SELECT\b`,
  String.raw`WITH${GAP}(?:RECURSIVE${GAP})?${NAME}(?:\s{0,80}\([^()]{0,2000}\)\s{0,80}|${GAP})AS\b[\sA-Z]{0,80}\(`,
  String.raw`VALUES ?\(`,
  String.raw`(?:INSERT|REPLACE) (?:OR|INTO)\b|DELETE FROM\b|UPDATE \S{1,80}\s{1,80}SET\b`,
  String.raw`(?:CREATE|DROP|ALTER) (?:TEMP|TEMPORARY|UNIQUE|VIRTUAL|TABLE|VIEW|INDEX|TRIGGER)\b`,
  String.raw`(?:PRAGMA|ATTACH|DETACH|VACUUM|REINDEX)\b|EXPLAIN (?:QUERY|SELECT|WITH)\b|(?:BEGIN|COMMIT)(?: \w{1,12})?;`,
].join("|");
const OPENS_STATEMENT = new RegExp(`^(?:${STATEMENT})`, "i");
const STARTS_LINE = new RegExp(String.raw`(?:^|:\**)[ \t]{0,80}(${STATEMENT})`, "gim");
const IN_CAPITALS = new RegExp(String.raw`\b(?:${STATEMENT})`);
const SQL_FENCE = /sql|^postgres$/;
/** How a paragraph of prose or Markdown starts. */
const OPENS_PROSE = /^(?:[A-Z][a-z]|[IA] |\*\*|[#|\x80-\uffff]|[-*] |\d\. )/;
/** A blank line beside one of these is inside the query. */
const JOINS_LINES =
  /^(FROM|WHERE|GROUP|HAVING|WINDOW|ORDER|BY|LIMIT|OFFSET|UNION|ALL|INTERSECT|EXCEPT|SELECT|AS|JOIN|LEFT|RIGHT|FULL|INNER|CROSS|NATURAL|ON|USING|AND|OR|NOT|IN|IS|LIKE|DISTINCT|CASE|WHEN|THEN|ELSE|[,;(=<>+])$/;
/** These also carry a query on from one line to the next. */
const CONTINUES = /^(BETWEEN|GLOB|ESCAPE|COLLATE|OVER|FILTER|ASC|DESC|NULLS|END|OUTER|WITH|RECURSIVE|[-/%|&.])$/;
const FOLLOWS_ALIAS =
  /^(FROM|WHERE|GROUP|HAVING|WINDOW|ORDER|LIMIT|UNION|INTERSECT|EXCEPT|AS|JOIN|LEFT|RIGHT|FULL|INNER|CROSS|NATURAL|ON|USING)$/;
const JSON_FIELD = /^(?:final_?)?(?:sql|query|sql_?query|answer)$/i;

/** One query is chosen, by the text's form alone: writing several gives no second chance. */
export function findQuery(whole: string): string | undefined {
  for (const text of [lastTagged(whole, "answer"), lastTagged(whole, "sql"), lastTagged(whole, "solution"), whole]) {
    const query = text === undefined ? undefined : (fenced(text) ?? inJson(text) ?? bare(text));
    if (query) return query.trim();
  }
  return undefined;
}

function withoutLeadingComments(text: string): string {
  return text.slice(tokensOf(text.slice(0, 2000))[0]?.start ?? 0);
}

function opensStatement(text: string): boolean {
  return OPENS_STATEMENT.test(withoutLeadingComments(text));
}

/** A later block often only shows the rows that the query gives. */
function fenced(text: string): string | undefined {
  const fences = fencesIn(text);
  const named = fences.filter(({ language }) => SQL_FENCE.test(language));
  const unnamed = fences.filter(({ language }) => language === "");
  return ([...unnamed, ...named].findLast(({ code }) => opensStatement(code)) ?? named.at(-1))?.code;
}

/** An object that starts a line or a fence, such as `{"sql": "SELECT 1"}`. */
function inJson(text: string): string | undefined {
  const json = fencesIn(text).findLast(({ language }) => language === "json")?.code ?? text;
  const start = json.search(/^[ \t]{0,80}\{/m);
  if (start === -1 || opensStatement(text.trimStart())) return undefined;
  let fields: [string, unknown][];
  try {
    fields = Object.entries(JSON.parse(json.slice(start, json.lastIndexOf("}") + 1)));
  } catch {
    return undefined;
  }
  return fields
    .flatMap(([name, value]) => (JSON_FIELD.test(name) && typeof value === "string" ? (fenced(value) ?? value) : []))
    .findLast(opensStatement);
}

function bare(written: string): string | undefined {
  const text = withoutLeadingComments(written.trimStart());
  // "Select the names" is more often a sentence than a query, so it counts only when nothing else does.
  let doubtful: number | undefined;
  const from = (start: number): string =>
    untilProse(text.slice(doubtful !== undefined && isUnfinished(text.slice(doubtful, start)) ? doubtful : start));
  for (const { 0: match, 1: words = "", index } of text.matchAll(STARTS_LINE)) {
    const start = index + match.length - words.length;
    if (!/^[A-Z][a-z][^(]*$/.test(words)) return from(start);
    doubtful ??= start;
  }
  const inline = text.split("`").findLast((span, index) => index % 2 === 1 && /^(select|with)\s/i.test(span));
  const start = IN_CAPITALS.exec(text)?.index ?? doubtful;
  return inline ?? (start === undefined ? undefined : from(start));
}

/** Whether a SELECT that came next would be a part of this. */
function isUnfinished(sql: string): boolean {
  const last = tokensOf(sql.slice(0, MAX_QUERY_CHARACTERS)).at(-1);
  return last !== undefined && (last.depth > 0 || /^(\(|UNION|ALL|INTERSECT|EXCEPT)$/.test(last.text));
}

/** Whether a line cannot go on from `last`. One word could be an alias, but no second word or colon follows one. */
function opensSentence(text: string, last: Token, first: Token, second: Token | undefined): boolean {
  if (!text.slice(last.end, first.start).includes("\n") || !OPENS_PROSE.test(text.slice(first.start))) return false;
  if ([last, first].some((token) => JOINS_LINES.test(token.text) || CONTINUES.test(token.text))) return false;
  if (last.text === "*" || !second) return false;
  if (/^(?:\*\*|#)/.test(text.slice(first.start))) return true;
  return /^\p{L}/u.test(first.text) && /^[\p{L}:']/u.test(second.text) && !FOLLOWS_ALIAS.test(second.text);
}

/** A second statement is kept, so that the answer is refused for having two. */
function untilProse(rest: string): string {
  // A model that goes on from a block that the prompt opened writes only the closing fence.
  const [text = ""] = rest.slice(0, 2 * MAX_QUERY_CHARACTERS).split("```", 1);
  const tokens = tokensOf(text);
  const last = tokens.find((token, index) => {
    const next = tokens[index + 1];
    if (!next || token.depth > 0) return false;
    if (token.text === ";") return next.text !== ";" && !OPENS_STATEMENT.test(text.slice(next.start));
    if (next.text === ".") return next.end === text.trimEnd().length;
    if (opensSentence(text, token, next, tokens[index + 2])) return true;
    const isParagraphEnd =
      /\n[ \t\r]*\n/.test(text.slice(token.end, next.start)) && OPENS_PROSE.test(text.slice(next.start));
    return isParagraphEnd && !JOINS_LINES.test(token.text) && !JOINS_LINES.test(next.text);
  });
  return text.slice(0, last?.end);
}
