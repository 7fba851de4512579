import { type Command, Option } from "commander";
import { layoutNameSchema } from "../../shared/schemas/mapping.ts";
import type { ColumnMapping, Mapping } from "../client/index.ts";
import { mapArgument } from "../scoring/map-argument.ts";
import { wholeNumber } from "./arguments.ts";

export interface MappingFlags {
  layout?: Mapping["layout"];
  map?: ColumnMapping;
}

export interface OutputFlags {
  out?: string;
  join?: boolean;
}

export interface PageFlags {
  limit?: number;
  before?: number;
}

export function withMappingOptions(command: Command): Command {
  return command
    .addOption(
      new Option("--layout <name>", "the file's layout (default: recognised)").choices(layoutNameSchema.options),
    )
    .option("--map <field=column>", "read a field from this column or path; repeatable", mapArgument);
}

export function mappingOf({ layout, map }: MappingFlags): Mapping | undefined {
  return layout === undefined && map === undefined ? undefined : { layout, columns: map };
}

export function withOutputOptions(command: Command): Command {
  return command
    .option("--out <file>", "a .jsonl, .csv or .parquet file, or an s3:// object (default: JSON Lines on stdout)")
    .option("--join", "add the input's columns");
}

export function withPageOptions(command: Command): Command {
  return command
    .option("--limit <n>", "how many (default: 100)", wholeNumber(1, 100))
    .option("--before <n>", "the next page, as the one before says", wholeNumber(1));
}
