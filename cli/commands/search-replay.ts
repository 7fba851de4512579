import { basename } from "node:path";
import { Readable } from "node:stream";
import { Command, InvalidArgumentError } from "commander";
import { formatCount } from "../../shared/limits.ts";
import { quoted } from "../../shared/rows/columns.ts";
import { costsSchema } from "../../shared/schemas/search-policies.ts";
import { checkOutput, writeOutput } from "../files/output-file.ts";
import type { ColumnFlags } from "../replay/columns.ts";
import { compare } from "../replay/compare.ts";
import { MOST_CANDIDATES, type Recording, readRecording } from "../replay/record.ts";
import { conclusionOf, MEANING, settingLine, tableOf } from "../replay/summary.ts";
import { textPlot } from "../replay/text-plot.ts";
import { isSolvable } from "../replay/trials.ts";
import { say } from "../terminal/say.ts";
import { formatTable } from "../terminal/table.ts";
import { counted } from "../terminal/wording.ts";
import { checked, finiteNumber, wholeNumber } from "./arguments.ts";

interface ReplayFlags extends ColumnFlags {
  drawCost: number;
  verifyCost: number;
  target: number;
  solvable?: boolean;
  shuffles?: number;
  seed: number;
  json?: boolean;
  out?: string;
}

/** By default, prompts are shuffled until there are this many searches. */
const SEARCHES = 4000;
const WIDEST_PLOT = 100;

export function searchReplayCommand(signal: AbortSignal): Command {
  return new Command("replay")
    .description("compare the search policies on recorded scores and verdicts, with no server")
    .argument("<file>", "JSON Lines, JSON, CSV or Parquet, where a row is a prompt or a candidate")
    .option("--scores <column>", "the ranker's scores (default: found by name)")
    .option("--verdicts <column>", "whether each candidate passed (default: found by name)")
    .option("--group-by <column>", "rows with the same value are one prompt's (default: found by name)")
    .option("--draw-cost <cost>", "of drawing and ranking one candidate", cost, 1)
    .option("--verify-cost <cost>", "of verifying one", cost, 10)
    .option("--target <share>", "the success at which costs are compared", share, 0.95)
    .option("--solvable", "leave out the prompts that have no pass")
    .option("--shuffles <count>", `orders of each prompt's candidates (default: ${SEARCHES} in all)`, wholeNumber(1))
    .option("--seed <number>", "of the shuffles", wholeNumber(0, 2 ** 32 - 1), 0)
    .option("--json", "print the comparison as JSON")
    .option("--out <file>", "also write the plot and the table as one HTML file")
    .action((file: string, flags: ReplayFlags) => replay(file, flags, signal));
}

function cost(text: string): number {
  return checked(costsSchema.shape.draw, () => String(finiteNumber(text)));
}

function share(text: string): number {
  if (finiteNumber(text) > 0 && Number(text) <= 1) return Number(text);
  throw new InvalidArgumentError("Give a share above 0 and up to 1, such as 0.95.");
}

async function replay(file: string, flags: ReplayFlags, signal: AbortSignal): Promise<void> {
  const { scores, verdicts, groupBy, target, seed, out } = flags;
  if (out !== undefined) {
    if (!/\.html?$/i.test(out)) throw new Error("--out writes a web page. End it in .html, or print with --json.");
    await checkOutput(out, file);
  }
  const warnings: string[] = [];
  const recording = await readRecording(file, { scores, verdicts, groupBy }, (text) => warnings.push(text), signal);
  const { columns } = recording;
  const read = { "--scores": columns.scores, "--verdicts": columns.verdicts, "--group-by": columns.groupBy };
  const flagsRead = Object.entries(read).flatMap(([flag, path]) => (path ? `${flag} ${quoted([path])}` : []));
  say(`Reading with ${flagsRead.join(" ")}`);
  if (!recording.prompts.some(isSolvable)) {
    throw new Error(`No candidate in ${file} passed, so no policy can find one. Check --verdicts.`);
  }
  warnings.push(...gapsIn(recording));

  const prompts = flags.solvable ? recording.prompts.filter(isSolvable) : recording.prompts;
  const mostShuffles = Math.floor(MOST_CANDIDATES / prompts.reduce((count, { length }) => count + length, 0));
  const shuffles = flags.shuffles ?? Math.min(Math.ceil(SEARCHES / prompts.length), Math.ceil(mostShuffles / 4));
  if (shuffles > mostShuffles) {
    throw new Error(
      `A replay takes ${formatCount(MOST_CANDIDATES)} candidates. Give --shuffles ${mostShuffles} or fewer.`,
    );
  }
  const costs = { draw: flags.drawCost, verify: flags.verifyCost };
  const comparison = await compare(prompts, { costs, target, shuffles, seed }, signal);
  comparison.warnings.unshift(...warnings);
  for (const warning of comparison.warnings) say(`warning: ${warning}`);

  if (flags.json) console.log(JSON.stringify(comparison, null, 2));
  else {
    const plot = textPlot(comparison.policies, Math.min(process.stdout.columns || 80, WIDEST_PLOT));
    const parts = [`${settingLine(comparison)}\n${MEANING}\n`, formatTable(tableOf(comparison)), plot];
    console.log([...parts, conclusionOf(comparison)].join("\n"));
  }
  if (out === undefined) return;
  const { replayPage } = await import("../replay/page.tsx");
  await writeOutput(out, Readable.from([replayPage(basename(file), comparison)]));
  say(`Wrote ${out}`);
}

function gapsIn({ columns, prompts }: Recording): string[] {
  const candidates = prompts.flat();
  const unscored = candidates.filter(({ score }) => score === null).length;
  const unjudged = candidates.filter(({ passed }) => passed === null).length;
  const gaps: [boolean, string][] = [
    [!columns.scores, "No column holds scores, so candidates are verified as they are drawn. Name one with --scores."],
    [!!columns.scores && unscored > 0, `Ranked last for want of a score: ${counted(unscored, "candidate")}.`],
    [unjudged > 0, `Played as the verifier's errors for want of a verdict: ${counted(unjudged, "candidate")}.`],
    [
      candidates.length === prompts.length,
      "Each prompt has one candidate. If its rows belong together, give --group-by.",
    ],
  ];
  return gaps.flatMap(([isThere, warning]) => (isThere ? warning : []));
}
