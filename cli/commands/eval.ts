import { Command, Option } from "commander";
import type { TaskName } from "../../shared/schemas/metrics.ts";
import { runEvaluation } from "../evaluations/run-evaluation.ts";
import { finiteNumber } from "./arguments.ts";
import { type EvaluationFlags, saveCalibrationOption, withEvaluationOptions } from "./evaluation-options.ts";

interface EvalFlags extends EvaluationFlags {
  task?: TaskName;
  answers?: string;
  threshold?: number;
  thresholds?: number[];
  scale?: string;
}

const TASKS: TaskName[] = ["preference", "best_of_n", "steps", "labels", "outputs"];

export function evalCommand(signal: AbortSignal): Command {
  const command = new Command("eval")
    .description("measure a scorer on a dataset: a table, an HTML report, and thresholds for a CI job")
    .addOption(new Option("--task <task>", "what to measure (default: that of the file's layout)").choices(TASKS));
  return withEvaluationOptions(command)
    .option("--answers <column>", "for best_of_n: the column of final answers, for the majority vote")
    .option("--threshold <score>", "for steps, labels and outputs: the least score that passes", finiteNumber)
    .option("--thresholds <a,b,...>", "for outputs: where to give pass rates", (text) =>
      text.split(",").map(finiteNumber),
    )
    .addOption(new Option("--scale <scale>", "for labels: what the scores are").choices(["probability", "logit"]))
    .addOption(saveCalibrationOption())
    .action((named: string, flags: EvalFlags) => {
      const { task: type, answers, threshold, thresholds, scale } = flags;
      return runEvaluation(named, { type, answers, threshold, thresholds, scale }, flags, signal);
    });
}
