import { createReadStream } from "node:fs";
import { addAbortSignal, PassThrough } from "node:stream";
import { messageOf } from "../../shared/errors.ts";
import { formatCount } from "../../shared/limits.ts";
import { type RowGroup, rowsApart, rowsByPrompt } from "../../shared/rows/grouping.ts";
import { type ChosenMapping, describeMapping } from "../../shared/rows/mapping.ts";
import { readFileRows } from "../../shared/rows/read-file.ts";
import type { Mapping } from "../../shared/schemas/mapping.ts";
import { existingFile, rangesOf } from "../files/local-file.ts";
import { say } from "../terminal/say.ts";

export interface RowFile {
  /** Undefined for a pipe, which can be read only once. */
  rowCount: number | undefined;
  read(): AsyncGenerator<RowGroup>;
}

/**
 * Reads a file through once, so that one which cannot be scored is refused before a model is fetched or loaded.
 * A pipe gets the same checks when it ends.
 */
export async function openRowFile(
  path: string,
  wantsAdvantages: boolean,
  signal: AbortSignal,
  mapping: Mapping = {},
): Promise<RowFile> {
  const entry = await existingFile(path);
  const randomAccess = entry.isFile() ? rangesOf(path, entry.size, signal) : undefined;

  const said = new Set<string>();
  function sayOnce(message: string): void {
    if (!said.has(message)) say(message);
    said.add(message);
  }
  const warn = (message: string): void => sayOnce(`warning: ${message}`);
  function onMapping(chosen: ChosenMapping): void {
    if (Object.keys(chosen.columns).length > 0) sayOnce(`Reading with ${describeMapping(chosen)}`);
  }
  async function* rowGroups(): AsyncGenerator<RowGroup> {
    const file = createReadStream(path);
    // A read from an idle pipe cannot be interrupted, so the signal ends a stream after it.
    const bytes = addAbortSignal(signal, new PassThrough());
    try {
      file.on("error", (error) => bytes.destroy(error)).pipe(bytes);
      const rows = readFileRows({ name: path, bytes, randomAccess }, { mapping, warn, onMapping });
      yield* wantsAdvantages ? rowsByPrompt(rows) : rowsApart(rows);
    } catch (error) {
      throw new Error(`Cannot read ${path}. ${messageOf(error)}`);
    } finally {
      file.destroy();
    }
  }
  async function* read(): AsyncGenerator<RowGroup> {
    let [groups, loneGroups] = [0, 0];
    let firstProblem: string | undefined;
    for await (const rowGroup of rowGroups()) {
      const { rows, group } = rowGroup;
      if (group) groups++;
      if (group?.completions.length === 1) loneGroups++;
      if (rows[0] && "problem" in rows[0]) firstProblem ??= `${rows[0].place}: ${rows[0].problem}`;
      yield rowGroup;
    }
    if (groups === 0)
      throw new Error(firstProblem ? `No row of ${path} can be scored. ${firstProblem}` : `${path} has no rows.`);
    if (!wantsAdvantages || loneGroups === 0) return;
    const counts = `In ${formatCount(loneGroups)} of ${formatCount(groups)} groups`;
    const message = `${counts} there is one completion, whose advantage is 0. Put rows that share a prompt next to each other.`;
    if (loneGroups === groups) throw new Error(message);
    warn(message);
  }

  if (!entry.isFile()) return { rowCount: undefined, read };
  let rowCount = 0;
  for await (const { rows } of read()) rowCount += rows.length;
  return { rowCount, read };
}
