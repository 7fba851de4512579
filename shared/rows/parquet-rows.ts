import {
  type ColumnMetaData,
  type FileMetaData,
  parquetMetadataAsync,
  parquetSchema,
  type SchemaTree,
} from "hyparquet";
import { assembleColumn } from "hyparquet/src/assemble.js";
import { getTreePath, isFlatColumn } from "hyparquet/src/schema.js";
import { messageOf, RequestError } from "../errors.ts";
import { LIMITS } from "../limits.ts";
import { Leaf, type Share } from "./parquet-leaf.ts";
import { Budget, checkFooter } from "./parquet-limits.ts";
import { exampleOf, PARSERS, plainRow, TOO_MANY_VALUES, withWholeDecimals } from "./parquet-values.ts";
import { type FileRow, isCells, type RandomAccess, type Table } from "./table.ts";

/** A failure of the caller's source, which may be worth a retry, as a damaged file is not. */
class SourceFailure extends Error {}

export async function openParquet(source: RandomAccess): Promise<Table> {
  const file: RandomAccess = {
    byteLength: source.byteLength,
    async slice(start, end = source.byteLength) {
      if (!(start >= 0 && start <= end && end <= source.byteLength)) throw new Error("a part lies outside the file");
      try {
        return await source.slice(start, end);
      } catch (cause) {
        throw new SourceFailure("", { cause });
      }
    },
  };
  try {
    await checkFooter(file);
    const written = await parquetMetadataAsync(file);
    const metadata = { ...written, schema: written.schema.map(withWholeDecimals) };
    const samples = [exampleOf(parquetSchema(metadata))].filter(isCells);
    return { format: "parquet", samples, rows: (columns) => readRowGroups(file, metadata, new Set(columns)) };
  } catch (error) {
    throw explained(error);
  }
}

async function* readRowGroups(file: RandomAccess, metadata: FileMetaData, names: Set<string>): AsyncGenerator<FileRow> {
  try {
    const schema = parquetSchema(metadata);
    const columns = schema.children.filter(({ element }) => names.has(element.name));
    const chunksOf = (group: FileMetaData["row_groups"][number]): ColumnMetaData[] =>
      group.columns
        .flatMap(({ meta_data }) => meta_data ?? [])
        .filter((each) => names.has(each.path_in_schema[0] ?? ""));
    const budget = new Budget(file.byteLength, metadata.row_groups.flatMap(chunksOf));
    let number = 0;
    for (const group of metadata.row_groups.filter(({ num_rows }) => num_rows > 0)) {
      const leaves = chunksOf(group).map((chunk) => [chunk.path_in_schema.join("."), open(chunk)] as const);
      if (leaves.length === 0) throw new Error("a row group has no columns");
      for (const [, leaf] of leaves) await leaf.hasRows();
      const shares = new Map<string, Share>();
      for (let rowsLeft = Number(group.num_rows); rowsLeft > 0; rowsLeft--) {
        let values = 0;
        for (const [path, leaf] of leaves) {
          const next = leaf.nextRow();
          const share = next instanceof Promise ? await next : next;
          shares.set(path, share);
          values += share.definitionLevels?.length ?? 0;
        }
        const place = `Row ${++number}`;
        if (values > LIMITS.jsonValues) yield { place, problem: TOO_MANY_VALUES };
        else yield plainRow(assembled(schema, columns, shares), place, budget);
      }
      for (const [, leaf] of leaves) if (await leaf.hasRows()) throw new Error("a column has too many rows");
    }
    if (number < metadata.num_rows) throw new Error("some row groups are missing");

    function open(chunk: ColumnMetaData): Leaf {
      const { type, path_in_schema: pathInSchema } = chunk;
      const schemaPath = getTreePath(schema, pathInSchema);
      const { element } = schemaPath.at(-1) ?? schema;
      return new Leaf(file, chunk, { type, pathInSchema, schemaPath, element, parsers: PARSERS }, budget);
    }
  } catch (error) {
    throw explained(error);
  }
}

function assembled(schema: SchemaTree, columns: SchemaTree[], shares: Map<string, Share>): [string, unknown][] {
  return columns.map((column) => {
    const { name } = column.element;
    const isFlat = isFlatColumn([schema, column]);
    return [name, (isFlat ? shares.get(name)?.data[0] : assembleColumn(column, shares, PARSERS, 0, 1))?.[0]];
  });
}

function explained(error: unknown): unknown {
  if (error instanceof SourceFailure) return error.cause;
  if (error instanceof RequestError) return error;
  const cause = messageOf(error).slice(0, 200);
  return new RequestError("invalid_request", `Its Parquet data is damaged or of an unknown kind (${cause}).`);
}
