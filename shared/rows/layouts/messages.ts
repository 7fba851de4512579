import { isMessages, structured, structuredIfJson } from "../cells.ts";
import { COMPLETION_NAMES, optionalFields } from "./completions.ts";
import type { Layout } from "./layout.ts";

/** A whole conversation in OpenAI's form. */
export const messages: Layout = {
  recognises(columns) {
    // A preference set often repeats its chosen conversation under this name.
    if (!columns.has("messages") || columns.has("chosen", "rejected")) return false;
    const example = structuredIfJson(columns.example("messages"));
    const awaitsReply = isMessages(example) && example.at(-1)?.role === "user";
    return !(awaitsReply && columns.among(COMPLETION_NAMES).length > 0);
  },
  map: (columns) => ({ completion: "messages", ...optionalFields(columns) }),
  reshape: (fields) => ({ ...fields, completions: fields.completions.map((each) => structured(each, "messages")) }),
};
