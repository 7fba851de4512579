import type { ColumnMapping } from "../../schemas/mapping.ts";
import type { Columns } from "../columns.ts";

/** What a mapping took from a row, before it is checked. */
export interface Fields {
  prompt: unknown;
  completions: unknown[];
  reference: unknown;
  tools: unknown;
}

export interface Layout {
  recognises(columns: Columns): boolean;
  /** Names may be in any letter case. One that the file lacks is refused. */
  map(columns: Columns): ColumnMapping;
  /** Turns the source's own forms into the API's. */
  reshape?(fields: Fields): Fields;
  /** No other file has its columns, so it wins over layouts that also fit, and holds when completions are mapped. */
  isUnmistakable?: true;
  /** Fields beyond the usual optional ones that some rows have, in a column of the field's name. */
  optional?: (keyof ColumnMapping)[];
}
