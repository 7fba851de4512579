// Writes rows as CSV or Parquet. Both must know their columns first, so the rows pass through a spool.
import { stringify } from "csv-stringify/sync";
import { asText } from "../../shared/json.ts";
import { formatCount, MIB } from "../../shared/limits.ts";
import type { Cells } from "../../shared/rows/table.ts";
import { Spool } from "./spool.ts";

type ColumnType = "BOOLEAN" | "INT64" | "DOUBLE" | "TEXT";
/** A column that has only nulls has no type. */
type ColumnTypes = Map<string, ColumnType | undefined>;

const MAX_COLUMNS = 4096;
/** A slice is a row group in Parquet. */
const SLICE = { csv: MIB / 4, parquet: 16 * MIB };
/** These are the same in every file, even where all scores are 0 or 1. */
const MEASURES = /^(score|advantage|components\..*)$/s;
const PLAIN_NUMBER = /^[-+]?(\d+(\.\d*)?|\.\d+)(e[-+]?\d+)?$/i;

export async function* tableFile(
  format: "csv" | "parquet",
  rows: AsyncIterable<object>,
  signal: AbortSignal,
): AsyncGenerator<string | Uint8Array> {
  const spool = await Spool.open();
  try {
    const types: ColumnTypes = new Map([["row", "INT64"]]);
    for await (const row of rows) {
      for (const [name, cell] of Object.entries(row)) {
        if (cell !== undefined) types.set(name, widened(types.get(name), cell));
      }
      if (types.size > MAX_COLUMNS) {
        throw new Error(`The rows have over ${formatCount(MAX_COLUMNS)} columns between them. Write .jsonl instead.`);
      }
      spool.add(JSON.stringify(row));
    }
    for (const name of types.keys()) if (MEASURES.test(name)) types.set(name, "DOUBLE");
    const slices = slicesOf(spool.all<Cells>(signal), [...types.keys()], SLICE[format]);
    yield* format === "csv" ? csv(types, slices) : parquet(types, slices);
  } finally {
    await spool.close();
  }
}

function widened(before: ColumnType | undefined, cell: unknown): ColumnType | undefined {
  if (cell === null) return before;
  const numeric = Number.isSafeInteger(cell) ? "INT64" : "DOUBLE";
  const type = typeof cell === "boolean" ? "BOOLEAN" : typeof cell === "number" ? numeric : "TEXT";
  if (before === undefined || before === type) return type;
  return [before, type].every((each) => each === "INT64" || each === "DOUBLE") ? "DOUBLE" : "TEXT";
}

async function* slicesOf(
  rows: AsyncIterable<{ value: Cells; characters: number }>,
  names: string[],
  size: number,
): AsyncGenerator<unknown[][]> {
  let slice: unknown[][] = [];
  let filled = 0;
  for await (const { value, characters } of rows) {
    slice.push(names.map((name) => (Object.hasOwn(value, name) ? value[name] : null)));
    filled += characters + 8 * names.length;
    if (filled < size) continue;
    yield slice;
    slice = [];
    filled = 0;
  }
  if (slice.length > 0) yield slice;
}

/** No text may open as a formula, and a number is not one. The byte-order mark makes Excel read UTF-8. */
async function* csv(types: ColumnTypes, slices: AsyncIterable<unknown[][]>): AsyncGenerator<string> {
  const cast = { string: (value: string) => ({ value, escape_formulas: !PLAIN_NUMBER.test(value) }) };
  // Text is quoted, so that a spreadsheet which splits at semicolons cannot start a cell inside it.
  const options = { cast, record_delimiter: "windows", quoted_match: /[;\t\r\n]/ } as const;
  yield `\uFEFF${stringify([[...types.keys()]], options)}`;
  for await (const slice of slices) {
    yield stringify(
      slice.map((row) => row.map((cell) => (cell === null ? null : asText(cell)))),
      options,
    );
  }
}

async function* parquet(types: ColumnTypes, slices: AsyncIterable<unknown[][]>): AsyncGenerator<Uint8Array> {
  // Loaded on demand, so that it does not slow every command's start.
  const { ByteWriter, ParquetWriter } = await import("hyparquet-writer");
  const columns = [...types].map(([name, type = "TEXT"]) => ({ name, type }));
  const bytes = new ByteWriter();
  const writer = new ParquetWriter({
    writer: bytes,
    schema: [
      { name: "root", num_children: columns.length },
      ...columns.map(({ name, type }) => ({
        name,
        repetition_type: "OPTIONAL" as const,
        ...(type === "TEXT" ? ({ type: "BYTE_ARRAY", converted_type: "UTF8" } as const) : { type }),
      })),
    ],
  });
  // The writer counts the file's offsets apart from its buffer, which can so be emptied.
  function drained(): Uint8Array {
    const chunk = bytes.getBytes().slice();
    bytes.index = 0;
    return chunk;
  }
  for await (const slice of slices) {
    const columnData = columns.map(({ name, type }, index) => ({
      name,
      data: slice.map((row) => typed(row[index], type)),
    }));
    await writer.write({ columnData, rowGroupSize: slice.length });
    yield drained();
  }
  await writer.finish();
  yield drained();
}

function typed(cell: unknown, type: ColumnType): unknown {
  if (cell === null) return null;
  return type === "TEXT" ? asText(cell) : type === "INT64" ? BigInt(cell as number) : cell;
}
