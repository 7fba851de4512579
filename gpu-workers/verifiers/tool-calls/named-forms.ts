// The forms that give a tool's name in their own markup, with its arguments after it.

import { jsonIn } from "../../../shared/json.ts";
import { type Attempt, callOf, Untyped } from "./calls.ts";
import { type Cursor, UNREADABLE } from "./literals.ts";

const NAME = String.raw`[\p{L}\p{N}_.-]{1,256}`;
const sticky = (source: string): RegExp => new RegExp(source, "uy");

/** What comes before the JSON of the arguments, inside a block of calls. */
const HEADS = [
  // DeepSeek V3 and R1, then V3.1.
  sticky(`function<｜tool▁sep｜>(${NAME})`),
  sticky(`(${NAME})<｜tool▁sep｜>`),
  // Kimi.
  sticky(String.raw`(?:functions\.)?(${NAME})(?::\d{1,8})?\s{0,8}<\|tool_call_argument_begin\|>`),
  // Mistral.
  sticky(String.raw`(${NAME})(?:\[CALL_ID\]\w{1,64})?(?:\[ARGS\]|(?=\{))`),
];
const GLM_NAME = sticky(String.raw`(${NAME})(?=\s{0,64}(?:<arg_key>|</tool_call>))`);

/** The sources of patterns for what opens a call by itself: Harmony's header, and ReAct's two labels. */
export const HARMONY = String.raw`to=(?:functions\.|(?=${NAME} ?(?:code ?)?<\|))(?!assistant\b)(?<recipient>${NAME})(?=\s{0,8}(?:<\||json|code|commentary|\{))(?:\s|<\|(?:channel|constrain|message)\|>|commentary|analysis|json|code){0,16}`;
export const REACT = String.raw`\bAction(?: \d{1,3})?\*{0,2}:[ *\x60]{0,8}(?!None\b)(?<action>${NAME})[\s*\x60]{1,64}Action(?: \d{1,3})? Input\*{0,2}:\*{0,2}`;

/** Only real JSON will do, as for the server that would run the call. */
export function readJson(cursor: Cursor): unknown {
  const start = cursor.at;
  cursor.literal();
  const value = jsonIn(cursor.text.slice(start, cursor.at));
  if (value === undefined) throw UNREADABLE;
  return value;
}

export function readArguments(cursor: Cursor, name: string): Attempt {
  const isFenced = cursor.take(/```(?:json)?/y);
  const call = callOf(name, readJson(cursor));
  if (isFenced) cursor.take("```");
  return call;
}

/** Undefined when none of these forms comes next. */
export function readNamed(cursor: Cursor): Attempt[] | undefined {
  for (const head of HEADS) {
    const [, name] = cursor.take(head) ?? [];
    if (name) return [readArguments(cursor, name)];
  }
  const [, name] = cursor.take(GLM_NAME) ?? [];
  if (!name) return undefined;
  const parameters: [string, Untyped][] = [];
  while (cursor.take("<arg_key>")) {
    const key = cursor.until("</arg_key>").trim();
    cursor.expect("<arg_value>");
    parameters.push([key, new Untyped(cursor.until("</arg_value>"))]);
  }
  return [callOf(name, Object.fromEntries(parameters))];
}

/** Llama's tag holds JSON, and Qwen3-Coder's a tag for each parameter. */
export function readFunctionTag(cursor: Cursor): Attempt {
  const [, name = ""] = cursor.expect(/<function=([^<>\n]{1,256})>/y);
  const json = cursor.peek("{") && readJson(cursor);
  const parameters: [string, Untyped][] = [];
  while (!json && cursor.peek("<parameter=")) {
    const [, key = ""] = cursor.expect(/<parameter=([^<>\n]{1,256})>/y);
    parameters.push([key, new Untyped(cursor.until("</parameter>").replace(/^\r?\n|\r?\n$/g, ""))]);
  }
  // Parameters that stop short of the closing tag may have been cut off.
  cursor.expect(json ? /<\/function>|$/y : "</function>");
  return callOf(name, json || Object.fromEntries(parameters));
}
