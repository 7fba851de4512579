import { messageOf } from "../errors.ts";
import type { ColumnMapping } from "../schemas/mapping.ts";
import { cellAt, numberOrStructured, structured, structuredIfJson, textOrMessages } from "./cells.ts";
import { howToMap, quoted } from "./columns.ts";
import { withPromptApart, withSystem } from "./conversations.ts";
import { LAYOUTS } from "./layouts/index.ts";
import type { Fields } from "./layouts/layout.ts";
import type { ChosenMapping } from "./mapping.ts";
import type { RowMapper } from "./row.ts";
import { type Cells, isCells } from "./table.ts";

/** `isAllText` is for CSV, where a cell has no type and an empty one stands for a missing value. */
export function rowMapper({ layout, columns }: ChosenMapping, isAllText: boolean): RowMapper {
  const { reshape = (fields: Fields) => fields } = LAYOUTS[layout];
  const onePath = columns.completion ?? columns.steps;
  const isSingle = typeof onePath === "string" || onePath?.length === 1;
  return (row) => {
    if (!isCells(row)) return { value: undefined, problem: "A row is an object with the file's columns." };
    const cells = new RowCells(row, isAllText);
    const partial: Cells = {};
    try {
      partial.id = cells.optional(columns.id);
      const completions = completionsOf(cells, columns);
      partial.completions = completions;
      const prompt = columns.prompt ? cells.content(columns.prompt) : columns.prompt;
      if (isAllText && !prompt && completions.every((each) => each === "")) {
        throw new Error("The row has neither a prompt nor a completion, as a row of totals or units would.");
      }
      const reference = cells.built(columns.reference);
      const tools = columns.tools ? structured(cells.optional(columns.tools), columns.tools) : undefined;
      const fields = withPromptApart(reshape({ prompt, completions, reference, tools }));
      if (fields.prompt === undefined) {
        const remedy = `${howToMap("prompt")} Leave COLUMN empty if each completion's text has its prompt in it.`;
        throw new Error(`There is no prompt. ${remedy} The columns are ${quoted(Object.keys(row))}.`);
      }
      const metadata = cells.metadata(columns.completion_metadata);
      const all = fields.completions.map((completion) => withMetadata(completion, metadata));
      const value: Cells = { prompt: withSystem(fields.prompt, cells.optional(columns.system)) };
      if (isSingle) value.completion = all[0];
      else value.completions = all;
      const groupMetadata = cells.metadata(columns.metadata);
      if (partial.id != null) value.id = partial.id;
      if (fields.reference != null) value.reference = fields.reference;
      if (fields.tools != null) value.tools = fields.tools;
      if (groupMetadata) value.metadata = groupMetadata;
      return { value };
    } catch (error) {
      return { value: partial, problem: messageOf(error) };
    }
  };
}

function completionsOf(cells: RowCells, { completion = [], completions, steps }: ColumnMapping): unknown[] {
  if (completions !== undefined) return cells.list(completions);
  if (steps !== undefined) return [steps].flat().map((path) => ({ steps: cells.list(path) }));
  return typeof completion === "string" ? [cells.content(completion)] : completion.map((path) => cells.content(path));
}

function withMetadata(completion: unknown, metadata: Cells | undefined): unknown {
  if (metadata === undefined) return completion;
  if (isCells(completion)) return { ...completion, metadata };
  return Array.isArray(completion) ? { messages: completion, metadata } : { text: completion, metadata };
}

/** Reads a row's cells as the kinds of value that fields have. */
class RowCells {
  readonly #row: Cells;
  readonly #isAllText: boolean;

  constructor(row: Cells, isAllText: boolean) {
    this.#row = row;
    this.#isAllText = isAllText;
  }

  optional(path: string | undefined): unknown {
    const value = path ? cellAt(this.#row, path) : undefined;
    return this.#isAllText && value === "" ? undefined : value;
  }

  content(path: string): unknown {
    const value = cellAt(this.#row, path);
    if (value == null) throw new Error(`The row has no ${JSON.stringify(path)}.`);
    return this.#isAllText ? textOrMessages(value, path) : value;
  }

  list(path: string): unknown[] {
    const value = structured(cellAt(this.#row, path), path);
    if (Array.isArray(value)) return value;
    throw new Error(
      value == null ? `The row has no ${JSON.stringify(path)}.` : `${JSON.stringify(path)} is not a list.`,
    );
  }

  /** A whole reference stays text, since `[1, 2]` may be an interval. A member of an object is read as JSON. */
  built(source: ColumnMapping["reference"], typed = structuredIfJson): unknown {
    if (typeof source !== "object") return this.optional(source);
    const entries = Object.entries(source).flatMap(([key, path]) => {
      const value = this.optional(path);
      return value == null ? [] : [[key, this.#isAllText ? typed(value) : value]];
    });
    return entries.length > 0 ? Object.fromEntries(entries) : undefined;
  }

  /** A column that is not an object is kept under its name. */
  metadata(source: ColumnMapping["metadata"]): Cells | undefined {
    const value = structuredIfJson(this.built(source, numberOrStructured));
    if (value == null) return undefined;
    return isCells(value) ? value : { [String(source)]: value };
  }
}
