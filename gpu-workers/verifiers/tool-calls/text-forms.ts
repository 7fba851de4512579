// Finds the calls in a text in one pass, so a tag inside an argument's string is never taken for a tag.

import { jsonIn } from "../../../shared/json.ts";
import { literally } from "../../../shared/patterns.ts";
import { type Attempt, callsIn, looksLikeCalls, MAX_CALLS, namedCall, type Vocabulary } from "./calls.ts";
import { attempt, Cursor, DOTTED_NAME, type PythonCall } from "./literals.ts";
import { HARMONY, REACT, readArguments, readFunctionTag, readJson, readNamed } from "./named-forms.ts";

/** What opens a block of calls, and what closes it, if anything does. */
const MARKERS = new Map([
  ["<tool_call>", "</tool_call>"],
  ["<tool_calls>", "</tool_calls>"],
  ["<TOOLCALL>", "</TOOLCALL>"],
  ["<function_call>", "</function_call>"],
  ["<functioncall>", "</functioncall>"],
  ["<|tool_call_start|>", "<|tool_call_end|>"],
  ["[TOOL_CALLS]", undefined],
  ["<|python_tag|>", undefined],
  ["<｜tool▁call▁begin｜>", "<｜tool▁call▁end｜>"],
  ["<|tool_call_begin|>", "<|tool_call_end|>"],
]);

const MARKER = [...MARKERS.keys()].map(literally).join("|");
const LIST_START = `\\[\\s{0,64}${DOTTED_NAME}\\(`;
const START = new RegExp(
  [
    // One in backticks is only being spoken of.
    `(?<marker>${MARKER})(?!\`(?!\`))`,
    "(?<tag><function=)",
    HARMONY,
    REACT,
    "(?<toolCode>```tool_(?:code|call)\\b)",
    "(?<context>```|</?response>)",
    `(?<json>(?:\\[\\s{0,64})?\\{\\s{0,64}["'])`,
    `(?<list>${LIST_START})`,
    `^[ \\t]{0,64}\`?(?=${DOTTED_NAME}\\()`,
  ].join("|"),
  "gmu",
);
const PYTHON_LIST = new RegExp(LIST_START, "uy");
const PYTHON_CALL = new RegExp(`(${DOTTED_NAME})\\((\\s{0,64}[\\p{L}\\p{N}_]{1,256} ?=)?`, "uy");
const PRINTED_CALL = new RegExp(`print\\((?=\\s{0,64}${DOTTED_NAME}\\()`, "uy");
const JSON_CALL = /[[\s]{0,64}\{\s{0,64}["']name["']: ?["'][^"'\n]{1,256}["'],\s{0,64}["'](?:arguments|parameters)\b/y;
const SEPARATOR = /[,;]|```\w{0,16}/y;
const BLOCK_END = new RegExp(`$|${MARKER}`, "y");

export interface Found {
  /** Those that a model's own markup marks as calls. */
  marked: Attempt[];
  /** JSON and Python that look like calls. */
  unmarked: Attempt[];
}

export function findCalls(text: string, vocabulary: Vocabulary): Found {
  const cursor = new Cursor(text);
  const found: Found = { marked: [], unmarked: [] };
  /** Where the code of the open fence starts. */
  let fenceStart: number | undefined;
  let isInResponse = false;
  while (found.marked.length <= MAX_CALLS && found.unmarked.length <= MAX_CALLS) {
    START.lastIndex = cursor.at;
    const match = START.exec(text);
    if (!match) break;
    const { marker, tag, recipient, action, toolCode, context, json, list } = match.groups ?? {};
    const end = match.index + match[0].length;
    cursor.at = tag || json || list ? match.index : end;
    const name = recipient ?? action;
    if (marker || tag || name || toolCode) {
      const read = (): Attempt[] => {
        if (marker) return readBlock(cursor, marker, vocabulary);
        if (toolCode) return readToolCode(cursor, vocabulary);
        return [name ? readArguments(cursor, name) : readFunctionTag(cursor)];
      };
      found.marked = found.marked.concat(attempt(read) ?? [undefined]);
    } else if (context === "```") {
      fenceStart = fenceStart === undefined ? end + text.slice(end, end + 80).search(/(?<=\s)\S|$/) : undefined;
    } else if (context) isInResponse = context === "<response>";
    else if (!isInResponse) {
      const read = json ? bareJson : list ? bareList : bareLines;
      found.unmarked = found.unmarked.concat(read(cursor, vocabulary, fenceStart));
    }
    cursor.at = Math.max(cursor.at, match.index + 1);
  }
  return found;
}

/** The closing tag may be missing at the end of the text, since it is often the stop string. */
function readBlock(cursor: Cursor, marker: string, vocabulary: Vocabulary): Attempt[] {
  const closing = MARKERS.get(marker);
  const items: Attempt[][] = [];
  while (items.length <= MAX_CALLS) {
    if (cursor.take(SEPARATOR)) continue;
    const item = readItem(cursor, vocabulary);
    if (!item) break;
    items.push(item);
  }
  const isEnded = !closing || cursor.take(closing);
  // An empty tag is a broken call, unless it only wraps other tags.
  const isWrapper = !isEnded && cursor.peek(BLOCK_END)?.[0];
  if (items.length === 0 ? !isWrapper : !isEnded && !cursor.peek(BLOCK_END)) items.push([undefined]);
  return items.flat();
}

function readItem(cursor: Cursor, vocabulary: Vocabulary): Attempt[] | undefined {
  if (cursor.peek(BLOCK_END)) return undefined;
  if (cursor.peek("<function=")) return [readFunctionTag(cursor)];
  if (cursor.peek(PYTHON_LIST)) return readList(cursor).map((call) => namedCall(call, vocabulary));
  if (cursor.peek(PYTHON_CALL)) return [namedCall(cursor.call(), vocabulary)];
  if (cursor.peek(/[[{]/y)) return callsIn(readJson(cursor));
  return readNamed(cursor);
}

/** Gemma's fence holds Python, where a call may be printed. */
function readToolCode(cursor: Cursor, vocabulary: Vocabulary): Attempt[] {
  const items: Attempt[][] = [];
  while (items.length <= MAX_CALLS && !cursor.take(/```|$/y)) {
    if (cursor.take(/[,;]|#[^\n]*/y)) continue;
    const isPrinted = cursor.take(PRINTED_CALL);
    cursor.take("default_api.");
    const item = readItem(cursor, vocabulary);
    if (!item) return [...items.flat(), undefined];
    items.push(item);
    if (isPrinted) cursor.expect(")");
  }
  return items.flat();
}

function readList(cursor: Cursor): PythonCall[] {
  cursor.expect("[");
  return cursor.items("]", () => cursor.call());
}

function bareJson(cursor: Cursor, vocabulary: Vocabulary): Attempt[] {
  const start = cursor.at;
  const isMeant = cursor.peek(JSON_CALL);
  const value = attempt(() => cursor.literal());
  if (value === undefined) return isMeant ? [undefined] : [];
  return looksLikeCalls(value, vocabulary) ? callsIn(jsonIn(cursor.text.slice(start, cursor.at))) : [];
}

function bareList(cursor: Cursor, vocabulary: Vocabulary): Attempt[] {
  const start = cursor.at++;
  const [, name = "", keyword] = cursor.peek(PYTHON_CALL) ?? [];
  cursor.at = start;
  const calls = attempt(() => readList(cursor));
  if (!calls) return keyword || vocabulary.isKnown(name) ? [undefined] : [];
  const isMeant = calls.some((call) => vocabulary.isKnown(call.name) || call.positional.length === 0);
  return isMeant ? calls.map((call) => namedCall(call, vocabulary)) : [];
}

/** Calls that fill their lines. Those of unknown tools are not counted in a program, or with positional arguments. */
function bareLines(cursor: Cursor, vocabulary: Vocabulary, fenceStart: number | undefined): Attempt[] {
  const start = cursor.at;
  const calls: PythonCall[] = [];
  let [wholeLines, end] = [0, start];
  for (let next = cursor.peek(PYTHON_CALL); next && calls.length <= MAX_CALLS; next = cursor.peek(PYTHON_CALL)) {
    const call = attempt(() => cursor.call());
    if (!call) {
      const isMeant = next[2] && vocabulary.isKnown(next[1] ?? "");
      if (isMeant) return [...calls.map((each) => namedCall(each, vocabulary)), undefined];
      end = cursor.at;
      break;
    }
    calls.push(call);
    end = cursor.at;
    const endsLine = /^`?[,;.]?[ \t]*(?:[\r\n#]|```|$)/.test(cursor.text.slice(end, end + 80));
    if (endsLine || calls.length > MAX_CALLS) wholeLines = calls.length;
    cursor.take(/[,;]/y);
  }
  const isProgram = fenceStart !== undefined && (start !== fenceStart || !cursor.peek(/```|$/y));
  cursor.at = end;
  const lines = calls.slice(0, wholeLines);
  const isMeant = lines.some((call) => vocabulary.isKnown(call.name) || (!isProgram && call.positional.length === 0));
  return isMeant ? lines.map((call) => namedCall(call, vocabulary)) : [];
}
