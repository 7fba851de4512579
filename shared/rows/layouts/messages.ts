import { isMessages, structured, structuredIfJson } from "../cells.ts";
import { COMPLETION_NAMES, optionalFields } from "./completions.ts";
import type { Layout } from "./layout.ts";

/** A whole conversation in OpenAI's form. */
export const messages: Layout = {
  recognises(columns) {
    const example = structuredIfJson(columns.example("messages"));
    const awaitsReply = isMessages(example) && example.at(-1)?.role === "user";
    return columns.has("messages") && !(awaitsReply && columns.among(COMPLETION_NAMES).length > 0);
  },
  map: (columns) => ({ completion: "messages", ...optionalFields(columns) }),
  reshape: (fields) => ({ ...fields, completions: fields.completions.map((each) => structured(each, "messages")) }),
};
