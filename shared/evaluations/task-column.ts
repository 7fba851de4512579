import { fieldsOf } from "../conversation/turns.ts";
import { messageOf, RequestError } from "../errors.ts";
import { formatCount } from "../limits.ts";
import { valueAt } from "../path.ts";
import { cellOrNone } from "../rows/cells.ts";
import { folded, quoted } from "../rows/columns.ts";
import type { Row } from "../rows/row.ts";
import { isCells } from "../rows/table.ts";
import type { ColumnMapping } from "../schemas/mapping.ts";
import { isAbsent, listIn } from "./cell-values.ts";

export interface ColumnOptions {
  /** The option that names it. */
  param: string;
  given: string | null | undefined;
  usual?: string[];
  /** What to do when no row has it, or the one with a usual name holds something else. */
  remedy?: string;
  /** Whether it can be missing, when it was not named. */
  isOptional?: boolean;
  /** Whether one value can stand for all the completions of a row. */
  isShared?: boolean;
}

/** What a file says of a row's columns. */
export interface RowShape {
  /** The file's own spelling of each name, by its folded form. */
  spellings: Map<string, string>;
  /** What is mapped to the reference, and so is no label whatever its name. */
  reference: ColumnMapping["reference"];
  /** How many of the first completions are the chosen ones, in a row of preferences. */
  chosen: number | undefined;
}

export const completionCount = (row: Row): number => ("group" in row ? row.group.completions.length : row.completions);

/** Something that a task reads for each completion: from a column, the row's `metadata` or the completion's. */
export class TaskColumn {
  readonly paths: string[];
  readonly #options: ColumnOptions;
  readonly #folded: string[];
  #isFound = false;
  #lacking: { count: number; place: string } | undefined;

  constructor(options: ColumnOptions) {
    this.#options = options;
    this.paths = options.given == null ? (options.usual ?? []) : [options.given];
    this.#folded = this.paths.map(folded);
  }

  /** A value for each completion, or undefined where it has none. One that cannot be read refuses the dataset. */
  read<Value>(row: Row, shape: RowShape, parse: (value: unknown, index: number) => Value): (Value | undefined)[] {
    const { param, given, remedy = "Name another column." } = this.#options;
    const [found, rival] = this.paths.flatMap((path, index) => {
      const spelled = shape.spellings.get(this.#folded[index] as string) ?? path;
      const value = given == null && spelled === shape.reference ? undefined : valueIn(row, spelled);
      return isAbsent(value) ? [] : [{ path, value }];
    });
    if (found && rival) {
      const message = `${param}: it could be either of ${quoted([found.path, rival.path])}. Name one.`;
      throw new RequestError("invalid_request", message, param);
    }
    let values: (Value | undefined)[] = [];
    try {
      const cells = found ? this.#dealt(found.value, row, shape) : [];
      values = cells.map((cell, index) => (isAbsent(cell) ? undefined : parse(cell, index)));
    } catch (error) {
      // A bad row is already reported, and its completions may not have been counted.
      if (!("group" in row)) return [];
      const message = `${param}: ${row.place}: ${JSON.stringify(found?.path)} ${messageOf(error)}.`;
      throw new RequestError("invalid_request", given == null ? `${message} ${remedy}` : message, param);
    }
    this.#isFound ||= values.some((value) => value !== undefined);
    if ("group" in row && (!found || values.includes(undefined))) {
      this.#lacking ??= { count: 0, place: row.place };
      this.#lacking.count++;
    }
    return values;
  }

  /** After the last row. Refuses a column that is needed and that no row has, and warns of one that some lack. */
  finish(columns: string[]): string[] {
    const { param, given, isOptional, remedy = "Check its spelling." } = this.#options;
    if (this.#isFound && this.#lacking) {
      const { count, place } = this.#lacking;
      return [`${param}: a value is missing in ${formatCount(count)} of the rows, first in ${place}.`];
    }
    if (this.#isFound || (given == null && isOptional)) return [];
    const looked = `${this.paths.length > 1 ? "any of " : ""}${quoted(this.paths)}`;
    const message = `${param}: no row has a value at ${looked}. ${remedy} The columns are ${quoted(columns)}.`;
    throw new RequestError("invalid_request", message, param);
  }

  #dealt(given: unknown, row: Row, { chosen }: RowShape): unknown[] {
    if (given instanceof OfEach) return given.values;
    if ("group" in row ? row.isSingle : row.completions === 1) return [given];
    const [value, count] = [listIn(given), completionCount(row)];
    const sides = chosen !== undefined && isCells(value) && "chosen" in value ? sidesOf(value, count) : value;
    if (Array.isArray(sides) && sides.length === count) return sides;
    if (count === 1 || (this.#options.isShared && !Array.isArray(sides))) return Array(count).fill(given);
    const has = Array.isArray(sides) ? `${formatCount(sides.length)} values` : "one value";
    throw new Error(`has ${has} for ${formatCount(count)} completions, where it needs a list with one for each`);
  }
}

/** Values that come from the completions themselves. */
class OfEach {
  readonly values: unknown[];

  constructor(values: unknown[]) {
    this.values = values;
  }
}

function valueIn(row: Row, path: string): unknown {
  const cell = cellOrNone(row.cells, path);
  if (!isAbsent(cell) || !("group" in row)) return cell;
  const within = (metadata: unknown): unknown => metadata && (valueAt(metadata, path) ?? valueAt({ metadata }, path));
  const own = row.group.completions.map((completion) => within(fieldsOf(completion).metadata));
  return own.every(isAbsent) ? within(row.group.metadata) : new OfEach(own);
}

/** With one completion on each side, a list is that completion's own value, such as its steps' scores. */
function sidesOf({ chosen, rejected }: Record<string, unknown>, count: number): unknown[] {
  return count === 2 ? [chosen, rejected] : [chosen, rejected].flat();
}
