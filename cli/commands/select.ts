import { existsSync } from "node:fs";
import { extname } from "node:path";
import { pipeline } from "node:stream/promises";
import { Command, InvalidArgumentError, Option } from "commander";
import { withConnection } from "../batches/connection.ts";
import { checkOutput, writeOutput } from "../files/output-file.ts";
import { rowsOfBatch, rowsOfFiles, type ScoredRow } from "../selection/scored-rows.ts";
import { newTally, type Selecting, selectedLines, type Tally } from "../selection/select-rows.ts";
import { say } from "../terminal/say.ts";
import { counted } from "../terminal/wording.ts";
import { dataOption, finiteNumber, wholeNumber } from "./arguments.ts";
import { type MappingFlags, mappingOf, withMappingOptions } from "./mapping-options.ts";

interface SelectFlags extends MappingFlags, Omit<Selecting, "pairs"> {
  data: string;
  input?: string;
  out?: string;
  pairs?: boolean;
  margin?: number;
}

export function selectCommand(signal: AbortSignal): Command {
  const command = new Command("select")
    .description("turn results into training data, as JSON Lines in TRL's forms")
    .argument("<results>", "a batch's id, or the JSON Lines that batch or score wrote")
    .option("--input <file>", "the file that was scored, for a file of results")
    .addOption(new Option("--top <k>", "the best K of each group").argParser(wholeNumber(1)).conflicts("pairs"))
    .option("--above <score>", "only completions that score more than this", finiteNumber)
    .option("--pairs", "the best and the worst of each group, as chosen and rejected")
    .option("--margin <gap>", "the least gap between a pair's scores", margin)
    .option("--across-prompts", "pair within a group even where prompts differ, as whole conversations")
    .option("--group-by <column>", "rows with the same value are a group (default: the results' groups)")
    .option("--conversational", "write messages even where the input has only strings")
    .option("--scores", "add each example's row and score")
    .option("--out <file>", "write to this file, which appears only when it is whole (default: stdout)");
  return withMappingOptions(command)
    .addOption(dataOption())
    .action(async (results: string, flags: SelectFlags) => {
      const { input, out, groupBy } = flags;
      if (flags.top === undefined && flags.above === undefined && !flags.pairs)
        throw new Error("Give --top, --above or --pairs.");
      if (!flags.pairs && (flags.margin !== undefined || flags.acrossPrompts))
        throw new Error("--margin and --across-prompts are for --pairs.");
      if (out !== undefined) {
        if (out.startsWith("s3://") || /^\.(csv|tsv|parquet|gz)$/i.test(extname(out))) {
          throw new Error("select writes a file of JSON Lines. End --out in .jsonl.");
        }
        for (const read of [results, input]) await checkOutput(out, read);
      }
      if (/^batch_\w+$/.test(results) && !existsSync(results)) {
        if (input !== undefined || mappingOf(flags))
          throw new Error("A batch has its rows, so leave out --input, --layout and --map.");
        return withConnection(flags.data, signal, (connection) =>
          write(rowsOfBatch(connection, results, groupBy), flags, signal),
        );
      }
      if (input === undefined) throw new Error("Results hold no text. Give the file that was scored with --input.");
      await write(rowsOfFiles({ results, input }, { mapping: mappingOf(flags), groupBy }, signal), flags, signal);
    });
}

function margin(text: string): number {
  if (finiteNumber(text) < 0) throw new InvalidArgumentError("Give 0 or more.");
  return Number(text);
}

async function write(rows: AsyncIterable<ScoredRow>, flags: SelectFlags, signal: AbortSignal): Promise<void> {
  const tally = newTally();
  const lines = selectedLines(
    rows,
    { ...flags, pairs: flags.pairs ? { margin: flags.margin ?? 0 } : undefined },
    tally,
    signal,
  );
  if (flags.out === undefined) await pipeline(lines, process.stdout, { end: false });
  else await writeOutput(flags.out, lines);
  for (const line of tallyLines(tally, flags)) say(line);
}

function tallyLines(tally: Tally, { pairs, above, margin, top, out }: SelectFlags): string[] {
  const [example, unit] = pairs ? ["pair", "group"] : ["example", "completion"];
  const others: [number, string, string][] = [
    [tally.not_above, unit, `not above ${above}`],
    [tally.outranked, unit, `beyond the top ${top}`],
    [tally.within_margin, unit, `within the margin of ${margin}`],
    [tally.alone, unit, "without two completions to compare"],
    [tally.repeats, example, "that another group had given"],
  ];
  const leftOut = [
    counted(tally.nulls, "null"),
    counted(tally.duplicates, "duplicate"),
    counted(tally.ties, pairs ? "tied group" : "tie"),
    ...others.flatMap(([count, noun, reason]) => (count > 0 ? `${counted(count, noun)} ${reason}` : [])),
  ];
  const source = `${counted(tally.completions, "completion")} in ${counted(tally.groups, "group")}`;
  const lines = [
    `Wrote ${counted(tally.written, example)}${out === undefined ? "" : ` to ${out}`}, from ${source}.`,
    `Left out: ${leftOut.join(", ")}.`,
  ];
  if (tally.mixed > 0) {
    lines.push(
      `warning: In ${counted(tally.mixed, "group")} the prompts differ, so each prompt was paired as a group of its own. To pair across them, give --across-prompts.`,
    );
  }
  if ((pairs || top !== undefined) && tally.groups > 1 && tally.groups === tally.completions) {
    lines.push("warning: The groups have one completion each. If a prompt's rows lie apart, give --group-by.");
  }
  return lines;
}
