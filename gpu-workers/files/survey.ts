import { RequestError } from "../../shared/errors.ts";
import type { Survey, SurveyCall } from "../../shared/file-protocol.ts";
import { formatCount, LIMITS } from "../../shared/limits.ts";
import type { Mapping } from "../../shared/schemas/mapping.ts";
import type { Blobs } from "./blobs.ts";
import { problemOf, readStoredRows } from "./stored-rows.ts";

const MAX_CHARACTERS = 2000;

/** Reads a dataset through once, to count it and to show how it is read. */
export async function survey(call: SurveyCall, blobs: Blobs): Promise<Survey> {
  const found: Survey = { rows: 0, bad_rows: 0, completions: 0, mapping: null, problems: [], warnings: [] };
  function report(list: string[], message: string): void {
    const cut = message.slice(0, MAX_CHARACTERS);
    if (list.length < LIMITS.reportedProblems && !list.includes(cut)) list.push(cut);
  }
  let chosen: Mapping | undefined;
  const rows = readStoredRows(call, blobs, {
    warn: (message) => report(found.warnings, message),
    onMapping(mapping) {
      if (found.rows === 0) chosen = mapping;
      else if (JSON.stringify(mapping) !== JSON.stringify(chosen)) {
        report(found.warnings, "Its files do not all have the same columns, and each is read by its own.");
      }
    },
  });
  for await (const row of rows) {
    if (++found.rows > LIMITS.batchCompletions) {
      throw new RequestError("limit_exceeded", `It has over ${formatCount(LIMITS.batchCompletions)} rows. Split it.`);
    }
    if ("group" in row) found.completions += row.group.completions.length;
    else if (found.bad_rows++ < LIMITS.reportedProblems) report(found.problems, problemOf(row, row.problem));
  }
  if (found.rows === found.bad_rows && !call.is_addition) {
    const [first] = found.problems;
    throw new RequestError("invalid_request", first ? `No row can be scored. ${first}` : "It has no rows.");
  }
  // Rows in the API's own names need no columns mapped.
  return { ...found, mapping: chosen ?? { layout: "completions", columns: {} } };
}
