// Reads a file's rows as a search's prompts. Unlike a dataset's, they need no completions.
import { formatCount } from "../../shared/limits.ts";
import { Columns, pathsOf } from "../../shared/rows/columns.ts";
import { openTable, type RowSource } from "../../shared/rows/formats.ts";
import { rowsApart, rowsByPrompt } from "../../shared/rows/grouping.ts";
import { chooseMapping, columnOf, describeMapping } from "../../shared/rows/mapping.ts";
import { laterColumns, type Reading, warnOfUnreadReference } from "../../shared/rows/read-file.ts";
import { type Row, readRows } from "../../shared/rows/row.ts";
import { rowMapper } from "../../shared/rows/row-mapper.ts";
import { isCells } from "../../shared/rows/table.ts";
import { COMPLETION_FIELDS } from "../../shared/schemas/mapping.ts";
import { SEARCH_LIMITS } from "../../shared/schemas/search-policies.ts";
import type { Mapping, SearchPrompt } from "../client/index.ts";
import { shareOfRequest } from "../client/parts.ts";
import { inputRows, readingFile } from "../files/input-file.ts";
import { say } from "../terminal/say.ts";

/** The rest of a request is left for its scorers. */
const MOST_SHARE = 0.9;
/** A column that each bare row is given, since a mapping must have a completion. */
const STAND_IN = "\0completion";

/** Undefined when they do not fit a request, and have completions, so that they can be stored as a dataset. */
export async function readPrompts(
  path: string,
  mapping: Mapping | undefined,
  hasGenerator: boolean,
  signal: AbortSignal,
): Promise<SearchPrompt[] | undefined> {
  const isBare = await hasOnlyPrompts(path, mapping, hasGenerator, signal);
  if (isBare && !hasGenerator) {
    throw new Error(`${path} has prompts and no candidates. Give --generator, or --map completions=COLUMN.`);
  }
  const reading: Reading = {
    mapping,
    warn: (message) => say(`warning: ${message}`),
    onMapping(chosen) {
      if (Object.keys(chosen.columns).length > 0) say(`Reading with ${describeMapping(chosen)}`);
    },
  };
  const groups = isBare
    ? rowsApart(readingFile(path, signal, (source) => bareRows(source, reading)))
    : rowsByPrompt(inputRows(path, reading, signal));
  const prompts: SearchPrompt[] = [];
  let share = 0;
  for await (const { rows, group } of groups) {
    const bad = rows.find((row) => "problem" in row);
    if (bad || !group) throw new Error(`Cannot read ${path}, so nothing was searched. ${bad?.place}: ${bad?.problem}`);
    const { completions, ...prompt } = group;
    prompts.push(hasGenerator ? prompt : { ...prompt, candidates: completions });
    if (prompts.length > SEARCH_LIMITS.prompts) {
      throw new Error(`${path} is over a search's limit of ${formatCount(SEARCH_LIMITS.prompts)} prompts. Split it.`);
    }
    const kept = hasGenerator ? [] : completions;
    // A request to score is limited in its completions too, which a search is not.
    share += shareOfRequest({ ...prompt, completions: [], metadata: { ...prompt.metadata, kept } });
    if (share <= MOST_SHARE) continue;
    if (isBare) throw new Error(`The prompts of ${path} do not fit one request. Split it at ${rows[0]?.place}.`);
    return undefined;
  }
  if (prompts.length === 0) throw new Error(`${path} has no rows.`);
  if (hasGenerator && !isBare) say("The file's completions are left out, since there is a generator.");
  return prompts;
}

/** A file that can be read in neither way is taken for what is needed, so that the error names what it lacks. */
async function hasOnlyPrompts(
  path: string,
  mapping: Mapping | undefined,
  hasGenerator: boolean,
  signal: AbortSignal,
): Promise<boolean> {
  const quiet: Reading = { mapping, onMapping() {}, warn() {} };
  const isMapped = COMPLETION_FIELDS.some((field) => mapping?.columns?.[field] !== undefined);
  if (isMapped || (await hasGoodRow(inputRows(path, quiet, signal)))) return false;
  return hasGenerator || hasGoodRow(readingFile(path, signal, (source) => bareRows(source, quiet)));
}

async function hasGoodRow(rows: AsyncIterable<Row>): Promise<boolean> {
  try {
    for await (const row of rows) if ("group" in row) return true;
  } catch {
    // The reading that follows reports it.
  }
  return false;
}

async function* bareRows(source: RowSource, { mapping = {}, onMapping, warn }: Reading): AsyncGenerator<Row> {
  const table = await openTable(source, pathsOf(mapping.columns ?? {}), warn);
  const given = { ...mapping.columns, completion: STAND_IN };
  const columns = new Columns([...table.samples, { [STAND_IN]: "" }], given);
  const { layout, columns: mapped } = chooseMapping(columns, { ...mapping, columns: given });
  const { completion, ...chosen } = mapped;
  onMapping({ layout, columns: chosen }, columns.names);
  warnOfUnreadReference(chosen, columns, warn);
  const all = { ...laterColumns(layout, columns), ...mapped };
  const map = rowMapper({ layout, columns: all }, table.format === "csv");
  const read = new Set(pathsOf(chosen).map((each) => columnOf(each, columns.names)));
  yield* readRows(table.rows([...read]), (row) => map(isCells(row) ? { ...row, [STAND_IN]: "" } : row));
}
