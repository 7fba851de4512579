import { createReadStream } from "node:fs";
import { stat } from "node:fs/promises";
import { messageOf } from "../../shared/errors.ts";
import { type RowGroup, rowsApart, rowsByPrompt } from "../../shared/rows/grouping.ts";
import { readJsonRows } from "../../shared/rows/json-rows.ts";
import { readRows } from "../../shared/rows/row.ts";

export interface RowFile {
  /** Undefined for a pipe, which can be read only once. */
  rowCount: number | undefined;
  read(): AsyncGenerator<RowGroup>;
}

/** Reads a file through once, so that one which cannot be scored is refused before a model is fetched or loaded. */
export async function openRowFile(path: string, wantsAdvantages: boolean, signal: AbortSignal): Promise<RowFile> {
  async function* read(): AsyncGenerator<RowGroup> {
    try {
      const rows = readRows(readJsonRows(createReadStream(path, { signal })));
      yield* wantsAdvantages ? rowsByPrompt(rows) : rowsApart(rows);
    } catch (error) {
      throw new Error(`Cannot read ${path}. ${messageOf(error)}`);
    }
  }
  const entry = await stat(path).catch(() => undefined);
  if (!entry) throw new Error(`There is no file ${path}.`);
  if (entry.isDirectory()) throw new Error(`${path} is a folder. Name a JSON Lines or JSON file.`);
  if (!entry.isFile()) return { rowCount: undefined, read };

  let rowCount = 0;
  let largestGroup = 0;
  let firstProblem: string | undefined;
  for await (const { rows, group } of read()) {
    rowCount += rows.length;
    largestGroup = Math.max(largestGroup, group?.completions.length ?? 0);
    if (rows[0] && "problem" in rows[0]) firstProblem ??= `${rows[0].place}: ${rows[0].problem}`;
  }
  if (rowCount === 0) throw new Error(`${path} has no rows.`);
  if (largestGroup === 0) throw new Error(`No row of ${path} can be scored. ${firstProblem}`);
  if (wantsAdvantages && largestGroup === 1) {
    throw new Error(
      `Every group of ${path} has one completion, so every advantage would be 0. ` +
        "Put the rows that share a prompt next to each other, or leave out --advantage.",
    );
  }
  return { rowCount, read };
}
