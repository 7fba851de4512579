// A call, and the objects that can spell one.
import { jsonIn } from "../../../shared/json.ts";
import type { Task } from "../verifier.ts";
import { type PythonCall, wholeLiteral } from "./literals.ts";

/** In a completion or a reference. Matching them takes time that grows with the product. */
export const MAX_CALLS = 512;

const ARGUMENT_FIELDS = ["arguments", "parameters", "args", "kwargs", "input"];
const LABEL_FIELDS = ["name", "id", "type", "index", "call_id"];

export type Fields = Record<string, unknown>;

export interface Call {
  name: string;
  arguments: Fields;
}

/** Undefined stands for something that was meant as a call and cannot be read. */
export type Attempt = Call | undefined;

/** What is known of the tools before a text is read. */
export interface Vocabulary {
  isKnown(name: string): boolean;
  /** The parameters of each defined tool, in order. */
  parameters: Map<string, string[]>;
}

/** The value of an XML parameter, which does not say whether `3` is a number or a string. */
export class Untyped {
  readonly text: string;
  readonly literal: unknown;

  constructor(text: string) {
    this.text = text;
    const json = /^\s*[[{]/.test(text) ? jsonIn(text) : undefined;
    const literal = json ?? wholeLiteral(text);
    // Quotes are part of a string here.
    this.literal = literal === undefined || typeof literal === "string" ? text : literal;
  }

  toJSON(): unknown {
    return this.literal;
  }
}

export function isFields(value: unknown): value is Fields {
  return typeof value === "object" && value !== null && !Array.isArray(value) && !(value instanceof Untyped);
}

export function parametersOf(tools: Task["tools"]): Vocabulary["parameters"] {
  const entries = (tools ?? []).flatMap((tool): [string, string[]][] => {
    const { name, parameters, input_schema } = isFields(tool.function) ? tool.function : tool;
    const schema = parameters ?? input_schema;
    const properties = isFields(schema) && isFields(schema.properties) ? schema.properties : {};
    return typeof name === "string" ? [[name, Object.keys(properties)]] : [];
  });
  return new Map(entries);
}

export function callOf(name: string, given: unknown): Attempt {
  const fields = typeof given === "string" ? jsonIn(given.trim() || "{}") : (given ?? {});
  return name !== "" && isFields(fields) ? { name, arguments: fields } : undefined;
}

/** The calls of a value that is meant to hold nothing else. */
export function callsIn(value: unknown): Attempt[] {
  return entriesOf(value).map((entry) => {
    if (!isFields(entry)) return undefined;
    if (typeof entry.name !== "string") {
      // BFCL's shape.
      const [only, other] = Object.entries(entry);
      return only && !other ? callOf(...only) : undefined;
    }
    const field = ARGUMENT_FIELDS.find((name) => name in entry);
    if (field) return callOf(entry.name, entry[field]);
    return Object.keys(entry).every((key) => LABEL_FIELDS.includes(key)) ? callOf(entry.name, {}) : undefined;
  });
}

/** Tells a call that nothing marks as one from other data, such as a person's record or a tool's definition. */
export function looksLikeCalls(value: unknown, { isKnown }: Vocabulary): boolean {
  return entriesOf(value).some((entry) => {
    if (!isFields(entry) || "description" in entry) return false;
    if (typeof entry.name === "string") return "arguments" in entry || "parameters" in entry || isKnown(entry.name);
    const [only, other] = Object.entries(entry);
    return only !== undefined && !other && isKnown(only[0]) && callOf(...only) !== undefined;
  });
}

/** Takes off the lists and OpenAI's wrappers. */
function entriesOf(value: unknown): unknown[] {
  if (Array.isArray(value)) return value.flatMap(entriesOf);
  if (!isFields(value)) return [value];
  if (Array.isArray(value.tool_calls)) return entriesOf(value.tool_calls);
  const inner = value.function ?? value.function_call;
  return [isFields(inner) && typeof inner.name === "string" ? inner : value];
}

/** A positional argument takes its name from the tool's definition, and cannot be read without one. */
export function namedCall({ name, positional, keywords }: PythonCall, { parameters }: Vocabulary): Attempt {
  const names = parameters.get(name)?.slice(0, positional.length) ?? [];
  if (names.length < positional.length || names.some((each) => keywords.has(each))) return undefined;
  const named = names.map((each, index) => [each, positional[index]]);
  return { name, arguments: Object.fromEntries([...named, ...keywords]) };
}
