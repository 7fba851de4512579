import { optionalFields } from "./completions.ts";
import type { Layout } from "./layout.ts";

export const prmBench: Layout = {
  recognises: (columns) => columns.has("modified_question", "modified_process"),
  map: (columns) => ({ prompt: "modified_question", steps: "modified_process", ...optionalFields(columns) }),
};
