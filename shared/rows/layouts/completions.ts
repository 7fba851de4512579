import type { ColumnMapping } from "../../schemas/mapping.ts";
import { isMessages } from "../cells.ts";
import { type Columns, folded, USUAL_NAMES } from "../columns.ts";
import type { Layout } from "./layout.ts";

export const COMPLETION_NAMES = [...USUAL_NAMES.completion, ...USUAL_NAMES.completions];

/** A prompt with one completion or many. */
export const completions: Layout = {
  recognises: (columns) => [USUAL_NAMES.prompt, COMPLETION_NAMES].every((names) => columns.among(names).length > 0),
  map: (columns) => ({ prompt: columns.only("prompt"), ...usualCompletions(columns), ...optionalFields(columns) }),
};

export function usualCompletions(columns: Columns): ColumnMapping {
  const name = columns.only("completion", COMPLETION_NAMES);
  if (name === undefined) return {};
  const example = columns.example(name);
  const isMany = USUAL_NAMES.completions.includes(folded(name)) || (Array.isArray(example) && !isMessages(example));
  return isMany ? { completions: name } : { completion: name };
}

export function optionalFields(columns: Columns): ColumnMapping {
  const [reference, rival] = columns.candidates("reference");
  return {
    // Many scorers need no reference, so two candidates get a warning and not a refusal.
    reference: rival === undefined ? reference : undefined,
    // An id cannot change a score, so the likeliest will do.
    id: columns.among(USUAL_NAMES.id)[0],
    tools: columns.find("tools"),
    metadata: columns.find("metadata"),
  };
}
