import { messageOf } from "../errors.ts";
import { completionSchema, type Group, groupIdSchema, groupSchema } from "../schemas/group.ts";
import { validate } from "../schemas/validate.ts";
import type { FileRow } from "./table.ts";

interface Placed {
  /** Counts rows from 0. Blank lines are not rows. */
  index: number;
  place: string;
  id: string | number | null;
  /** The row as its file has it. Undefined where it could not be parsed. */
  cells?: unknown;
}

export interface GoodRow extends Placed {
  group: Group;
  /** Whether it was written with one `completion`, so that its group may go on in the next row. */
  isSingle: boolean;
}

export interface BadRow extends Placed {
  problem: string;
  /** How many null results stand for it. */
  completions: number;
}

export type Row = GoodRow | BadRow;

// Files carry columns of their own, so unknown ones are left out and not refused.
// So is an `id` or `metadata` column of another form, which cannot change a score.
const groupRowSchema = groupSchema
  .extend({ id: groupSchema.shape.id.catch(null), metadata: groupSchema.shape.metadata.catch(null) })
  .strip();
const singleRowSchema = groupRowSchema.omit({ completions: true }).extend({ completion: completionSchema });

/** Gives a file's row the column names of a group. */
export type RowMapper = (value: unknown) => { value: unknown; problem?: string };

export async function* readRows(
  fileRows: AsyncIterable<FileRow>,
  map: RowMapper = (value) => ({ value }),
): AsyncGenerator<Row> {
  let index = 0;
  for await (const fileRow of fileRows) yield rowOf(fileRow, index++, map);
}

// Fields are listed and not spread, here and below: spreading took a quarter of a small row's time.
function rowOf(fileRow: FileRow, index: number, map: RowMapper): Row {
  const { place } = fileRow;
  if ("problem" in fileRow) return { index, place, id: null, problem: fileRow.problem, completions: 1 };
  const cells = fileRow.value;
  const { value, problem } = map(cells);
  try {
    if (problem !== undefined) throw new Error(problem);
    const { group, isSingle } = groupOf(value);
    return { index, place, cells, id: group.id ?? null, group, isSingle };
  } catch (error) {
    const columns = (value ?? {}) as Record<string, unknown>;
    const id = groupIdSchema.safeParse(columns.id).data ?? null;
    const completions = (Array.isArray(columns.completions) && columns.completions.length) || 1;
    return { index, place, cells, id, problem: messageOf(error), completions };
  }
}

function groupOf(value: unknown): Pick<GoodRow, "group" | "isSingle"> {
  const wanted = 'A row is an object with "prompt", and "completions" or one "completion"';
  if (typeof value !== "object" || value === null || Array.isArray(value)) throw new Error(`${wanted}.`);
  const { prompt, completion, completions } = value as Record<string, unknown>;
  if (completion != null && completions != null) throw new Error(`${wanted}, not both.`);
  if (prompt == null || (completion ?? completions) == null) {
    const filled = Object.entries(value).flatMap(([name, field]) => (field === null ? [] : JSON.stringify(name)));
    throw new Error(`${wanted}. This one has ${filled.slice(0, 20).join(", ").slice(0, 400) || "nothing"}.`);
  }
  if (completions != null) return { group: validate(groupRowSchema, value), isSingle: false };
  const row = validate(singleRowSchema, value);
  const group: Group = { prompt: row.prompt, completions: [row.completion] };
  if (row.id !== undefined) group.id = row.id;
  if (row.reference !== undefined) group.reference = row.reference;
  if (row.tools !== undefined) group.tools = row.tools;
  if (row.metadata !== undefined) group.metadata = row.metadata;
  return { group, isSingle: true };
}
