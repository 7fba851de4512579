import { createHash } from "node:crypto";
import { messageOf } from "../../shared/errors.ts";
import { formatCount } from "../../shared/limits.ts";
import { cellAt, structuredIfJson } from "../../shared/rows/cells.ts";
import { peek } from "../../shared/rows/chunks.ts";
import { Columns, quoted } from "../../shared/rows/columns.ts";
import { openTable, type RowSource } from "../../shared/rows/formats.ts";
import { type Cells, type FileRow, isCells } from "../../shared/rows/table.ts";
import { SEARCH_LIMITS } from "../../shared/schemas/search-policies.ts";
import { readingFile } from "../files/input-file.ts";
import { clipped } from "../terminal/table.ts";
import { scoreOf, valuesAt, verdictOf } from "./cells.ts";
import { type ColumnFlags, chooseColumns, KNOWN_NAMES, type ReplayColumns } from "./columns.ts";
import type { Recorded } from "./trials.ts";

/** In all shuffles together, which are held in memory. */
export const MOST_CANDIDATES = 5_000_000;
const SAMPLED_ROWS = 100;

export interface Recording {
  columns: ReplayColumns;
  prompts: Recorded[][];
}

function digest(value: unknown): string {
  return createHash("sha256").update(JSON.stringify(value)).digest("base64");
}

function listAt(row: Cells, path: string): unknown[] {
  const values = valuesAt(row, path);
  return Array.isArray(values) ? values : [values];
}

function wrongValue(path: string, value: unknown, wanted: string): never {
  throw new Error(`${quoted([path])} holds ${clipped(JSON.stringify(value), 40)}. ${wanted}`);
}

function candidatesOf(row: Cells, columns: ReplayColumns): (Recorded & { text?: unknown })[] {
  const verdicts = listAt(row, columns.verdicts);
  const scores = columns.scores === undefined ? verdicts.map(() => null) : listAt(row, columns.scores);
  if (scores.length !== verdicts.length) {
    const lengths = `${quoted([columns.scores ?? ""])} has ${scores.length} and ${quoted([columns.verdicts])} has ${verdicts.length}`;
    throw new Error(`Each candidate needs a score and a verdict, but ${lengths}. Give null for one that is missing.`);
  }
  const cell = columns.completions === undefined ? undefined : cellAt(row, columns.completions);
  const texts = verdicts.length === 1 ? [cell] : structuredIfJson(cell);
  return verdicts.map((verdict, index) => {
    const [score, passed] = [scoreOf(scores[index]), verdictOf(verdict)];
    if (passed === undefined) {
      wrongValue(columns.verdicts, verdict, "A verdict is true or false, or 1 or 0. --verdicts names another column.");
    }
    if (score === undefined) {
      wrongValue(
        columns.scores ?? "",
        scores[index],
        "A score is one number, such as 0.5. --scores names another column.",
      );
    }
    return { score, passed, text: Array.isArray(texts) && texts.length === verdicts.length ? texts[index] : undefined };
  });
}

function cellsOf(row: FileRow): Cells {
  if ("problem" in row) throw new Error(`${row.place}: ${row.problem}`);
  if (!isCells(row.value)) throw new Error(`${row.place}: A row is an object.`);
  return row.value;
}

async function recordingOf(source: RowSource, flags: ColumnFlags, warn: (message: string) => void): Promise<Recording> {
  const table = await openTable(source, [...Object.values(flags).flatMap((path) => path ?? []), ...KNOWN_NAMES], warn);
  let sampled = 0;
  const { head, all } = await peek(table.rows(new Columns(table.samples, {}).names), () => ++sampled >= SAMPLED_ROWS);
  if (head.length === 0) throw new Error("It has no rows.");
  const columns = chooseColumns(head.map(cellsOf), flags, warn);
  const prompts = new Map<string, Recorded[]>();
  const twins = new Map<string, number>();
  let count = 0;
  for await (const row of all) {
    const cells = cellsOf(row);
    try {
      const group = columns.groupBy === undefined ? prompts.size : (cellAt(cells, columns.groupBy) ?? "");
      if (group === "") throw new Error(`${quoted([columns.groupBy ?? ""])} is empty, so the row has no prompt.`);
      const key = digest(typeof group === "object" ? group : String(group).trim());
      const candidates = prompts.get(key) ?? [];
      prompts.set(key, candidates);
      for (const { score, passed, text } of candidatesOf(cells, columns)) {
        const identity = text ? digest([key, text, passed]) : undefined;
        if (identity && !twins.has(identity)) twins.set(identity, twins.size);
        candidates.push({ score, passed, twin: identity ? twins.get(identity) : undefined });
        count++;
      }
      if (candidates.length > SEARCH_LIMITS.drawsOfPrompt) {
        throw new Error(`A prompt may have ${formatCount(SEARCH_LIMITS.drawsOfPrompt)} candidates. Leave some out.`);
      }
      if (count > MOST_CANDIDATES) {
        throw new Error(`A replay takes ${formatCount(MOST_CANDIDATES)} candidates. Give a sample of the prompts.`);
      }
    } catch (error) {
      throw new Error(`${row.place}: ${messageOf(error)}`);
    }
  }
  return { columns, prompts: [...prompts.values()].filter(({ length }) => length > 0) };
}

/** A file's scores and verdicts, by prompt. A row that cannot be read is an error, since leaving it out would bias. */
export async function readRecording(
  path: string,
  flags: ColumnFlags,
  warn: (message: string) => void,
  signal: AbortSignal,
): Promise<Recording> {
  const reading = readingFile(path, signal, async function* (source) {
    yield await recordingOf(source, flags, warn);
  });
  const { value } = await reading.next();
  await reading.return(undefined);
  return value;
}
