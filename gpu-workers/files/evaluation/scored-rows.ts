import { answerIn, type ScoredRow } from "../../../shared/evaluations/casebook.ts";
import { labelFrom } from "../../../shared/evaluations/tasks.ts";
import type { MeasureCall } from "../../../shared/file-protocol.ts";
import type { ResultLine } from "../../../shared/schemas/batches.ts";
import type { Result } from "../../../shared/schemas/score.ts";
import type { Blobs } from "../blobs.ts";
import { allResults } from "../results.ts";
import { alterationsIn, taskRows } from "./task-rows.ts";

/** Reads the dataset beside each scorer's results. A checker's verdicts become the labels. */
export async function* scoredRows(call: MeasureCall, blobs: Blobs): AsyncGenerator<ScoredRow> {
  const { task } = call;
  const scorers = call.scorers.map((stored) => allResults(stored, blobs));
  const checker = call.checker && allResults(call.checker, blobs);
  try {
    for await (const { row, subset, told } of taskRows(call, blobs)) {
      const lines: ResultLine[] = [];
      for (const scorer of scorers) lines.push(await lineOf(row.index, scorer));
      const checked = checker && (await lineOf(row.index, checker));
      const own = "group" in row ? row.group.completions : [];
      // A row that was too large to score has fewer results than completions, all with the same error.
      const resultAt = ({ results }: ResultLine, index: number): Result => (results[index] ?? results[0]) as Result;
      const originals = told.map((each, index) => {
        const check = checked && resultAt(checked, index);
        const labelled = check
          ? { ...each, label: labelFrom(task, check), answer: each.answer ?? answerIn(check) }
          : each;
        return { completion: own[index] ?? null, told: labelled };
      });
      const alterations = own.length > told.length ? [] : alterationsIn(task, row);
      const altered = alterations.map((alteration) => ({ ...alteration, told: { label: null } }));
      const completions = [...originals, ...altered].map((each, index) => ({
        ...each,
        results: lines.map((line) => resultAt(line, index)),
      }));
      yield { row, subset, group: lines[0]?.group ?? row.index, completions };
    }
  } finally {
    await Promise.all([...scorers, checker].map((lines) => lines?.return(undefined)));
  }
}

async function lineOf(row: number, lines: AsyncIterator<ResultLine>): Promise<ResultLine> {
  const { value } = await lines.next();
  if (value?.row !== row) throw new RangeError(`The stored results have no line for row ${row}.`);
  return value;
}
