import { isMessages, structured } from "../cells.ts";
import { optionalFields } from "./completions.ts";
import type { Layout } from "./layout.ts";

/** The chosen completion, and then the rejected one. Either can be a list of several. */
export const preference: Layout = {
  recognises: (columns) => columns.has("chosen", "rejected") && !rewardBench2.recognises(columns),
  optional: ["system"],
  map: (columns) => ({
    system: columns.find("system"),
    prompt: columns.only("prompt"),
    completion: ["chosen", "rejected"],
    ...optionalFields(columns),
  }),
  reshape: (fields) => ({ ...fields, completions: fields.completions.flatMap(completionsIn) }),
};

/** Both are always lists, so in CSV a cell is not taken for the text of one completion. */
export const rewardBench2: Layout = {
  ...preference,
  recognises: (columns) => columns.has("chosen", "rejected", "num_correct"),
  reshape: (fields) => ({
    ...fields,
    completions: fields.completions.flatMap((cell, side) =>
      completionsIn(structured(cell, side ? "rejected" : "chosen")),
    ),
  }),
};

function completionsIn(cell: unknown): unknown[] {
  if (!Array.isArray(cell) || isMessages(cell)) return [cell];
  if (cell.length === 0) throw new Error("The list of chosen or of rejected completions is empty.");
  return cell;
}
