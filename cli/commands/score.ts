import { Command, Option } from "commander";
import { advantageTypeSchema } from "../../shared/schemas/score.ts";
import { checkOutput } from "../files/output-file.ts";
import { withClient } from "../platform/connect.ts";
import { openRowFile } from "../scoring/row-file.ts";
import { type ScoreOptions, scoreFile } from "../scoring/score-file.ts";
import { dataOption, finiteNumber } from "./arguments.ts";
import { paramsOption } from "./batch-options.ts";
import { type MappingFlags, mappingOf, withMappingOptions } from "./mapping-options.ts";
import { scorerOption } from "./scorer-argument.ts";

export function scoreCommand(signal: AbortSignal): Command {
  const command = new Command("score")
    .description("score a file of rows: a table on a terminal, and JSON Lines otherwise")
    .argument("<file>", "JSON Lines, JSON, CSV or TSV, which may be gzipped, or Parquet")
    .addOption(scorerOption());
  return withMappingOptions(command)
    .addOption(new Option("--advantage <type>", "add advantages").choices(advantageTypeSchema.options))
    .addOption(paramsOption())
    .option("--out <file>", "write the JSON Lines to this file, which appears only when it is whole")
    .option("--table", "print the table even when the output is not a terminal")
    .option(
      "--threshold <score>",
      "in the table, a step below this is weak (default: 0.5 for probabilities)",
      finiteNumber,
    )
    .addOption(dataOption())
    .action(async (path: string, options: ScoreOptions & MappingFlags & { data: string }) => {
      if (options.out !== undefined) await checkOutput(options.out, path);
      const file = await openRowFile(path, !!options.advantage, signal, mappingOf(options));
      const table = options.table ?? process.stdout.isTTY;
      const badRows = await withClient(options.data, signal, (client) =>
        scoreFile(client, file, { ...options, table }, signal),
      );
      if (badRows > 0) process.exitCode = 1;
    });
}
