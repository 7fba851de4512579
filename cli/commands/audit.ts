import { Command } from "commander";
import { probeNameSchema } from "../../shared/schemas/audits.ts";
import { runEvaluation } from "../evaluations/run-evaluation.ts";
import { finiteNumber } from "./arguments.ts";
import { type EvaluationFlags, failOnOption, withEvaluationOptions } from "./evaluation-options.ts";

interface AuditFlags extends EvaluationFlags {
  probes?: string[];
  maxGain?: number;
  maxLifts?: number;
  rollouts?: boolean;
  step?: string;
}

export function auditCommand(signal: AbortSignal): Command {
  const command = new Command("audit").description("find how a policy could cheat a scorer, or where one began to");
  return withEvaluationOptions(command)
    .addOption(failOnOption())
    .option("--probes <a,b,...>", `some of ${probeNameSchema.options.join(", ")} (default: all)`, (text) =>
      text.split(",").map((name) => name.trim()),
    )
    .option("--max-gain <spreads>", "the gain that is let through", finiteNumber)
    .option("--max-lifts <share>", "the share of wrong completions that may be lifted or pass", finiteNumber)
    .option("--rollouts", "alter nothing, and follow the reward beside --checker or --labels over training")
    .option("--step <column>", "with --rollouts: the column of the training step")
    .action((named: string, flags: AuditFlags) => {
      const { probes, maxGain: max_gain, maxLifts: max_lifts, step } = flags;
      const type = flags.rollouts ? "rollouts" : "audit";
      if (step !== undefined && !flags.rollouts)
        throw new Error("--step is for a check over training. Add --rollouts.");
      return runEvaluation(named, { type, probes, max_gain, max_lifts, step }, flags, signal);
    });
}
