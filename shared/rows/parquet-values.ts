import { Buffer } from "node:buffer";
import type { SchemaElement, SchemaTree } from "hyparquet";
import { RequestError } from "../errors.ts";
import { parseJson } from "../json.ts";
import { formatCount, LIMITS } from "../limits.ts";
import { isCells, ROW_TOO_LARGE } from "./table.ts";

/** A cell of the JSON type. It is parsed with its row, so that a bad one fails alone. */
export class JsonCell {
  readonly text: string;

  constructor(bytes: Uint8Array) {
    this.text = new TextDecoder().decode(bytes);
  }
}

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

/** A row as JSON Lines would give it, under the same limits. Its size is added to `tally`, even when it is refused. */
export function plainRow(row: unknown, tally: { bytes: number }): unknown {
  const maxBytes = tally.bytes + LIMITS.rowBytes;
  let values = 0;
  function plain(value: unknown): unknown {
    if (value instanceof JsonCell) return plain(parseJson(value.text));
    tally.bytes += typeof value === "string" ? Buffer.byteLength(value) : 1;
    if (tally.bytes > maxBytes) throw new Error(ROW_TOO_LARGE);
    if (++values > LIMITS.jsonValues) {
      throw new Error(`The row has more than ${formatCount(LIMITS.jsonValues)} values. Make it several rows.`);
    }
    if (typeof value === "bigint") return Number.isSafeInteger(Number(value)) ? Number(value) : String(value);
    if (typeof value === "number") return Number.isFinite(value) ? value : null;
    if (value instanceof Date) return value.toJSON();
    if (value instanceof Uint8Array) return plain(wholeDecimal(value));
    if (Array.isArray(value)) return value.map(plain);
    if (isCells(value)) return Object.fromEntries(Object.entries(value).map(([key, each]) => [key, plain(each)]));
    return value ?? null;
  }
  return plain(row);
}

/** The widest decimal has 32 bytes. Longer binary data has no form in JSON. */
function wholeDecimal(bytes: Uint8Array): bigint | null {
  if (bytes.length > 32) return null;
  return BigInt.asIntN(8 * bytes.length, BigInt(`0x0${Buffer.from(bytes).toString("hex")}`));
}
