import { type Command, Option } from "commander";
import { scoreRequestSchema } from "../../shared/schemas/score.ts";
import type { BatchRequest } from "../client/index.ts";
import { amount } from "./amounts.ts";
import { checked, dataOption, wholeNumber } from "./arguments.ts";
import { type MappingFlags, withMappingOptions } from "./mapping-options.ts";
import { scorerOption } from "./scorer-argument.ts";

export interface JobFlags extends MappingFlags, Pick<BatchRequest, "scorer" | "params" | "webhook"> {
  data: string;
  groupBy?: string;
  maxCost?: number;
  estimate?: boolean;
  detach?: boolean;
  delete?: boolean;
}

export interface OutputFlags {
  out?: string;
  join?: boolean;
}

export interface PageFlags {
  limit?: number;
  before?: number;
}

export function paramsOption(): Option {
  return new Option("--params <json>", "values for a recipe's formulas").argParser((text) =>
    checked(scoreRequestSchema.shape.params, () => text),
  );
}

/** What a batch and an evaluation both take. */
export function withJobOptions(command: Command, noun: string): Command {
  command.argument("<file>", "a file of rows, an s3:// object or prefix, or a dataset's id").addOption(scorerOption());
  return withMappingOptions(command)
    .addOption(paramsOption())
    .option("--group-by <column>", "rows with the same value are a group (default: adjacent rows of one prompt)")
    .option("--max-cost <amount>", "pause before costing more than this, in whole units", amount)
    .option("--estimate", "print what it would cost, and start nothing")
    .option("--webhook <endpoint>", `tell this endpoint when the ${noun} ends or pauses`)
    .option("--detach", "start it, print its id and leave")
    .addOption(
      new Option("--delete", `once the results are written, delete the ${noun} and the file's stored copy`).conflicts(
        "detach",
      ),
    )
    .addOption(dataOption());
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
