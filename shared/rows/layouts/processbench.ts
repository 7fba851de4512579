import { structuredIfJson } from "../cells.ts";
import { optionalFields } from "./completions.ts";
import type { Layout } from "./layout.ts";

export const processBench: Layout = {
  // A column named `steps` is as often a count.
  recognises: (columns) => Array.isArray(structuredIfJson(columns.example("steps"))),
  map: (columns) => ({
    prompt: columns.only("prompt"),
    steps: "steps",
    ...optionalFields(columns),
    completion_metadata: columns.gather("label", "final_answer_correct"),
  }),
};
