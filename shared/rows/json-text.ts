import { Buffer, isUtf8 } from "node:buffer";
import { messageOf } from "../errors.ts";
import { parseJson } from "../json.ts";
import { LIMITS } from "../limits.ts";
import { type FileRow, ROW_TOO_LARGE } from "./table.ts";

/** Parses one row from a text that has a character for each of its bytes. A blank text is no row. */
export function rowOfJson(byteText: string, place: string): FileRow | undefined {
  if (byteText.length > LIMITS.rowBytes) return { place, problem: ROW_TOO_LARGE };
  const bytes = /[\x80-\xff]/.test(byteText) ? Buffer.from(byteText, "latin1") : undefined;
  if (bytes && !isUtf8(bytes)) return { place, problem: "The row is not UTF-8 text. Save the file in UTF-8." };
  // This takes off a byte-order mark too, which files that were joined have on later lines.
  const text = (bytes?.toString() ?? byteText).trim();
  if (text === "") return undefined;
  try {
    return { place, value: parseJson(text) };
  } catch (error) {
    const endsInReturns = text.includes("}\r{");
    return { place, problem: endsInReturns ? "Its lines end in CR alone. Save it with LF or CRLF." : messageOf(error) };
  }
}
