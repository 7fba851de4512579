import { type Command, InvalidArgumentError, Option } from "commander";
import { messageOf } from "../../shared/errors.ts";
import { MAX_COMPARED } from "../../shared/schemas/evaluations.ts";
import { saveScorerSchema } from "../../shared/schemas/saved-scorers.ts";
import type { Scorer } from "../client/index.ts";
import type { DeliveryFlags } from "../evaluations/deliver.ts";
import { type Bound, boundArgument } from "../evaluations/thresholds.ts";
import { checkOutput } from "../files/output-file.ts";
import { shellWord } from "../terminal/wording.ts";
import { checked, finiteNumber, wholeNumber } from "./arguments.ts";
import { type JobFlags, withJobOptions } from "./batch-options.ts";
import { scorerArgument } from "./scorer-argument.ts";

export interface EvaluationFlags extends JobFlags, DeliveryFlags {
  compare?: Scorer[];
  completionMetadata?: Record<string, string>;
  labels?: string;
  checker?: Scorer;
  checkerThreshold?: number;
  subset?: string;
  seed?: number;
}

/** What `eval` and `audit` both take. */
export function withEvaluationOptions(command: Command): Command {
  return withDeliveryOptions(withJobOptions(command, "evaluation"), "ID.html")
    .option("--compare <scorer>", "another scorer, measured on the same rows; repeatable", comparedArgument)
    .option("--labels <column>", "the column that says whether each completion is right")
    .option("--checker <scorer>", "a second scorer, whose verdicts are the labels", scorerArgument)
    .option("--checker-threshold <score>", "the checker's least score that is right", finiteNumber)
    .option("--subset <column>", "the column that names a row's subset (default: subset)")
    .option(
      "--completion-metadata <name=column>",
      "deal a column's values out to a row's completions, as for recorded scores; repeatable",
      dealtArgument,
    )
    .option("--seed <n>", "of the bootstrap (default: 0)", wholeNumber(0, 0xffff_ffff));
}

export function withDeliveryOptions(command: Command, defaultReport?: string): Command {
  command
    .option("--json", "print the evaluation as JSON, and no table")
    .option("--report <file>", `write the HTML report here${defaultReport ? ` (default: ${defaultReport})` : ""}`);
  if (defaultReport) command.option("--no-report", "write no report");
  return command
    .option("--fail-under <metric=value>", "exit with 2 if a figure is under this; repeatable", boundArgument)
    .option("--fail-over <metric=value>", "exit with 2 if a figure is over this; repeatable", boundArgument);
}

export function failOnOption(): Option {
  const description = "exit with 2 on this verdict, or a worse one";
  return new Option("--fail-on <verdict>", description).choices(["exploitable", "inconclusive"]);
}

export function saveCalibrationOption(): Option {
  return new Option(
    "--save-calibration <name>",
    "for the task labels: save the fitted calibration as a scorer",
  ).argParser((text) => checked(saveScorerSchema.shape.name, () => JSON.stringify(text)));
}

/** Refuses a report that could not be written, before any money is spent. */
export async function checkReport({ report }: DeliveryFlags, input?: string): Promise<void> {
  if (report === false) return;
  await checkOutput(report ?? "eval_ID.html", input, "--report").catch((error: unknown) => {
    throw report === undefined ? new Error(`${messageOf(error)} Give --report FILE, or --no-report.`) : error;
  });
}

/** As they would be given again to `evaluations attach`. */
export function deliveryWords({ json, report, failUnder, failOver, failOn, saveCalibration }: DeliveryFlags): string {
  const bounds = (flag: string, all: Bound[] = []): string[] =>
    all.flatMap(({ metric, value }) => [flag, metric === undefined ? `${value}` : `${metric}=${value}`]);
  const words = [
    ...(json ? ["--json"] : []),
    ...(report === false ? ["--no-report"] : report === undefined ? [] : ["--report", report]),
    ...bounds("--fail-under", failUnder),
    ...bounds("--fail-over", failOver),
    ...(failOn ? ["--fail-on", failOn] : []),
    ...(saveCalibration ? ["--save-calibration", saveCalibration] : []),
  ];
  return words.map((word) => ` ${shellWord(word)}`).join("");
}

function comparedArgument(text: string, before: Scorer[] = []): Scorer[] {
  if (before.length === MAX_COMPARED) throw new InvalidArgumentError(`Compare at most ${MAX_COMPARED} other scorers.`);
  return [...before, scorerArgument(text)];
}

function dealtArgument(text: string, before: Record<string, string> = {}): Record<string, string> {
  const [, name, column] = /^([^=]+)=(.+)$/s.exec(text) ?? [];
  if (!name || !column) throw new InvalidArgumentError("Give NAME=COLUMN, as in rm=scores.");
  if (Object.hasOwn(before, name)) throw new InvalidArgumentError(`${name} is given twice. Give it once.`);
  return { ...before, [name]: column };
}
