import { splitPath, structuredIfJson } from "../../shared/rows/cells.ts";
import { Columns, folded, quoted, USUAL_NAMES } from "../../shared/rows/columns.ts";
import { type Cells, isCells } from "../../shared/rows/table.ts";
import { scoreOf, valuesAt, verdictOf } from "./cells.ts";

export interface ColumnFlags {
  scores?: string;
  verdicts?: string;
  groupBy?: string;
}

export interface ReplayColumns {
  verdicts: string;
  scores?: string;
  /** Only where a row is a candidate. */
  groupBy?: string;
  completions?: string;
}

/** The likeliest first. */
const VERDICT_NAMES = [
  /(^|\.)(passed|pass|passes|verdicts?|correct|is_correct)$/,
  /(correct|passed|verdicts?|solved|success|labels?)$/,
];
const SCORE_NAMES = [/(^|\.)(scores?|rewards?)$/, /score|reward/];
const GROUP_NAMES = ["prompt_id", "problem_id", "question_id", "task_id", "group", "group_id", ...USUAL_NAMES.prompt];
/** They help to find the header of a CSV file. */
export const KNOWN_NAMES = ["score", "scores", "reward", "rewards", "passed", "correct", "verdict", "verdicts"];

/** The columns, and what lies one level down in those that hold an object or a list of objects. */
function pathsIn(columns: Columns): string[] {
  return columns.names.flatMap((name) => {
    const example = structuredIfJson(columns.example(name));
    if (isCells(example)) return Object.keys(example).map((key) => `${name}.${key}`);
    const item: unknown = Array.isArray(example) && example[0];
    return isCells(item) ? Object.keys(item).map((key) => `${name}.*.${key}`) : [name];
  });
}

function named(paths: string[], patterns: RegExp[]): string[] {
  return [...new Set(patterns.flatMap((pattern) => paths.filter((path) => pattern.test(folded(path)))))];
}

/** Takes the flags' columns, and finds the others by their names and by what the sampled rows hold. */
export function chooseColumns(samples: Cells[], flags: ColumnFlags, warn: (message: string) => void): ReplayColumns {
  const columns = new Columns(samples, {});
  const paths = pathsIn(columns);
  const values = (path: string) => samples.flatMap((row) => valuesAt(row, path));
  const holds = (path: string, read: (value: unknown) => unknown) =>
    values(path).every((value) => read(value) !== undefined) && values(path).some((value) => read(value) !== null);

  function given(flag: string, path: string): string {
    const [column] = splitPath(path, (name) => columns.has(name));
    const found = (columns.find(column) ?? column) + path.slice(column.length);
    if (columns.has(column) && samples.some((row) => valuesAt(row, found) !== undefined)) return found;
    throw columns.refusal(`${flag} names ${quoted([path])}, which the first rows do not have.`);
  }
  function first(flag: string, [path, ...others]: string[]): string | undefined {
    if (others.length > 0) warn(`${flag} is taken to be ${quoted([path ?? ""])}. It could also be ${quoted(others)}.`);
    return path;
  }
  function findVerdicts(): string {
    const byName = named(paths, VERDICT_NAMES);
    const byValue = paths.filter((path) => values(path).some((value) => /^(true|false)$/i.test(String(value))));
    const fitting = [...new Set([...byName, ...byValue])].filter((path) => holds(path, verdictOf));
    // A column with the right name and a wrong value is read all the same, for the error names its row.
    const path = named(paths, VERDICT_NAMES.slice(0, 1)).find((path) => !holds(path, verdictOf));
    const found = first("--verdicts", path && !fitting.includes(byName[0] ?? "") ? [path] : fitting) ?? byName[0];
    if (found === undefined) throw columns.refusal("No column holds verdicts. Name it with --verdicts.");
    return found;
  }
  function findScores(verdicts: string): string | undefined {
    const isList = (path: string) => samples.some((row) => Array.isArray(valuesAt(row, path)));
    const byName = named(paths, SCORE_NAMES).filter((path) => path !== verdicts);
    // Lists of steps' scores are no candidate's score, and a column of 0 and 1 is likelier a verifier's.
    const flat = byName.filter((path) => !values(path).some((value) => Array.isArray(value) && value.length > 1));
    const shaped = flat.filter((path) => isList(path) === isList(verdicts));
    const graded = shaped.filter((path) => !holds(path, verdictOf));
    const numeric = graded.filter((path) => values(path).some((value) => typeof scoreOf(value) === "number"));
    return first("--scores", numeric) ?? graded[0] ?? shaped.find((path) => holds(path, scoreOf)) ?? byName[0];
  }

  const verdicts = flags.verdicts === undefined ? findVerdicts() : given("--verdicts", flags.verdicts);
  const scores = flags.scores === undefined ? findScores(verdicts) : given("--scores", flags.scores);
  const [completions] = columns.among([...USUAL_NAMES.completions, ...USUAL_NAMES.completion]);
  if (flags.groupBy !== undefined)
    return { verdicts, scores, completions, groupBy: given("--group-by", flags.groupBy) };
  if (samples.some((row) => Array.isArray(valuesAt(row, verdicts)))) return { verdicts, scores, completions };
  const [groupBy] = columns.among([...GROUP_NAMES, ...USUAL_NAMES.id]);
  if (groupBy === undefined) {
    throw columns.refusal("Each row is one candidate, and no column tells its prompt. Name it with --group-by.");
  }
  return { verdicts, scores, completions, groupBy };
}
