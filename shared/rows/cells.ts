import { messageOf } from "../errors.ts";
import { parseJson } from "../json.ts";
import { valueAtKeys } from "../path.ts";
import type { Message } from "../schemas/group.ts";
import { type Cells, isCells } from "./table.ts";

/** A path's column, and the keys below it. A column that has dots in its name is found too. */
export function splitPath(path: string, isColumn: (name: string) => boolean): [string, string[]] {
  const ends = [path.length, ...[...path.matchAll(/[.[]/g)].map(({ index }) => index).reverse()];
  const end = ends.find((each) => isColumn(path.slice(0, each))) ?? ends.at(-1);
  return [
    path.slice(0, end),
    path
      .slice(end)
      .split(/[.[\]]/)
      .filter(Boolean),
  ];
}

/** `*` gives a list, of every item of a list or value of an object. A path goes on into a cell of JSON text. */
export function cellAt(row: Cells, path: string): unknown {
  if (Object.hasOwn(row, path)) return row[path];
  if (!/[.[]/.test(path)) return undefined;
  const [column, keys] = splitPath(path, (name) => Object.hasOwn(row, name));
  function descend(value: unknown, [key, ...rest]: string[]): unknown {
    if (key === undefined) return value;
    const parent = structured(value, path);
    if (key !== "*") {
      const [child, [next, ...later]] = [valueAtKeys(parent, [key]), rest];
      // A key can have dots of its own, as a model's name does.
      const isPart = child === undefined && next !== undefined && isCells(parent);
      return isPart ? descend(parent, [`${key}.${next}`, ...later]) : descend(child, rest);
    }
    if (typeof parent !== "object" || parent === null) return undefined;
    const found = Object.values(parent).map((each) => descend(each, rest));
    return rest.includes("*") ? found.flat() : found;
  }
  return descend(valueAtKeys(row, [column]), keys);
}

/** For a row that may be bad, and a path that may go on into a cell that is not JSON. */
export function cellOrNone(row: unknown, path: string): unknown {
  try {
    return isCells(row) ? cellAt(row, path) : undefined;
  } catch {
    return undefined;
  }
}

/** For a field that cannot be text, so that text can only be JSON. */
export function structured(value: unknown, path: string): unknown {
  if (typeof value !== "string") return value;
  if (value.trim() === "") return undefined;
  try {
    return parseJson(value);
  } catch (error) {
    const cause = /^\s*[[{]+\s*'/.test(value)
      ? "It is in Python's notation. Write it with json.dumps."
      : messageOf(error);
    throw new Error(`${JSON.stringify(path)} must hold JSON. ${cause}`);
  }
}

/** The list or object that a text spells, or else the text. */
export function structuredIfJson(value: unknown): unknown {
  if (typeof value !== "string" || !/^\s*[[{]/.test(value)) return value;
  try {
    return parseJson(value);
  } catch {
    return value;
  }
}

/** For a CSV cell of metadata, which a formula may compute with. */
export function numberOrStructured(value: unknown): unknown {
  const isNumber = typeof value === "string" && /^-?(0|[1-9]\d*)(\.\d+)?(e[+-]\d\d)?$/.test(value);
  return isNumber ? parseJson(value) : structuredIfJson(value);
}

/** For a CSV cell that may be text: only a list of messages is taken for anything else. */
export function textOrMessages(value: unknown, path: string): unknown {
  if (typeof value !== "string") return value;
  if (/^\s*\[\{'(role|content)': /.test(value)) return structured(value, path);
  const parsed = /^\s*\[\s*\{/.test(value) ? structuredIfJson(value) : value;
  return isMessages(parsed) && parsed.every((each) => "content" in each || "tool_calls" in each) ? parsed : value;
}

export function isMessages(value: unknown): value is Message[] {
  return (
    Array.isArray(value) && value.length > 0 && value.every((each) => isCells(each) && typeof each.role === "string")
  );
}
