import { optionalFields } from "./completions.ts";
import type { Layout } from "./layout.ts";

/** A group of two: the chosen completion, and then the rejected one. */
export const preference: Layout = {
  recognises: (columns) => columns.has("chosen", "rejected"),
  optional: ["system"],
  map: (columns) => ({
    system: columns.find("system"),
    prompt: columns.only("prompt"),
    completion: ["chosen", "rejected"],
    ...optionalFields(columns),
  }),
};
