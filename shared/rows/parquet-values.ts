import { Buffer } from "node:buffer";
import type { SchemaElement, SchemaTree } from "hyparquet";
import { DEFAULT_PARSERS } from "hyparquet/src/convert.js";
import { messageOf, RequestError } from "../errors.ts";
import { parseJson } from "../json.ts";
import { formatCount, LIMITS } from "../limits.ts";
import type { Budget } from "./parquet-limits.ts";
import { type Cells, type FileRow, isCells, ROW_TOO_LARGE } from "./table.ts";

export const TOO_MANY_VALUES = `The row has more than ${formatCount(LIMITS.jsonValues)} values. Make it several rows.`;

const decoder = new TextDecoder("utf-8", { fatal: false, ignoreBOM: true });

/** Text is decoded with its row, so that a page stays off the heap and a bad cell fails alone. */
class Text {
  readonly bytes: Uint8Array;
  readonly isJson: boolean;

  constructor(bytes: Uint8Array, isJson: boolean) {
    this.bytes = bytes;
    this.isJson = isJson;
  }

  toString(): string {
    return decoder.decode(this.bytes);
  }
}

export const PARSERS = {
  ...DEFAULT_PARSERS,
  stringFromBytes: (bytes: Uint8Array) => bytes && new Text(bytes, false),
  jsonFromBytes: (bytes: Uint8Array) => bytes && new Text(bytes, true),
};

/** The reader rounds a decimal to a double. Without its annotation, a whole one arrives with every digit. */
export function withWholeDecimals(element: SchemaElement): SchemaElement {
  const isWhole = element.converted_type === "DECIMAL" && !element.scale && element.type !== "BYTE_ARRAY";
  return isWhole ? { ...element, converted_type: undefined, logical_type: undefined } : element;
}

/** A value with a column's shape, so that a layout can be recognised before any column is read. */
export function exampleOf({ element, children }: SchemaTree, depth = 0): unknown {
  if (depth > LIMITS.jsonDepth) {
    throw new RequestError(
      "limit_exceeded",
      `Its columns are nested more than ${LIMITS.jsonDepth} deep. Flatten them.`,
    );
  }
  const [repeated] = children;
  if (repeated && element.converted_type === "LIST") {
    return [exampleOf((repeated.children.length === 1 && repeated.children[0]) || repeated, depth + 1)];
  }
  return repeated ? Object.fromEntries(children.map((child) => [child.element.name, exampleOf(child, depth + 1)])) : "";
}

/** A row as JSON Lines would give it, under the same limits. */
export function plainRow(cells: [string, unknown][], place: string, budget: Budget): FileRow {
  let [bytes, values] = [0, 0];
  function plain(value: unknown): unknown {
    if (++values > LIMITS.jsonValues) throw new Error(TOO_MANY_VALUES);
    if (value instanceof Text) {
      bytes += value.bytes.length;
      if (bytes > LIMITS.rowBytes) throw new Error(ROW_TOO_LARGE);
      return value.isJson ? parseJson(value.toString()) : value.toString();
    }
    if (typeof value === "bigint") return Number.isSafeInteger(Number(value)) ? Number(value) : String(value);
    if (typeof value === "number") return Number.isFinite(value) ? value : null;
    if (value instanceof Date) return value.toJSON();
    if (value instanceof Uint8Array) return plain(wholeDecimal(value));
    if (Array.isArray(value)) return value.map(plain);
    // A struct has the fields of every row, so a message would have `tool_calls`, and a call every tool's arguments.
    return isCells(value) ? objectOf(Object.entries(value).filter(([, each]) => each != null)) : (value ?? null);
  }
  const objectOf = (entries: [string, unknown][]): Cells =>
    Object.fromEntries(entries.map(([key, each]) => [key, plain(each)]));

  let row: FileRow;
  try {
    row = { place, value: objectOf(cells) };
  } catch (error) {
    row = { place, problem: messageOf(error) };
  }
  // A dictionary's text counts each time that it is used.
  budget.expand(bytes);
  return row;
}

/** The widest decimal has 32 bytes. Longer binary data has no form in JSON. */
function wholeDecimal(bytes: Uint8Array): bigint | null {
  if (bytes.length > 32) return null;
  return BigInt.asIntN(8 * bytes.length, BigInt(`0x0${Buffer.from(bytes).toString("hex")}`));
}
