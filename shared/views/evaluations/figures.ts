import type { Figure, Metrics, Outcome, TaskName } from "../../schemas/metrics.ts";
import { type Format, formatNumber, formatPercent } from "../format.ts";

export const TASK_TITLES: Record<TaskName, string> = {
  preference: "Preference",
  best_of_n: "Best of N",
  steps: "Steps",
  labels: "Labels",
  outputs: "Outputs",
  audit: "Probe audit",
  rollouts: "Rollout check",
};

interface Wording {
  label: string;
  meaning: string;
  format: Format;
  /** Absent where neither is. */
  better?: "higher" | "lower";
  /** The rows that explain the figure. */
  outcome?: Outcome;
}

export interface NamedFigure extends Wording {
  /** Its name in `metrics`. */
  key: string;
  figure: Figure | null;
}

type FigureKey<Of> = { [Key in keyof Of]: Of[Key] extends Figure | null ? Key : never }[keyof Of];

const share = (label: string, meaning: string, better?: Wording["better"], outcome?: Outcome): Wording => ({
  label,
  meaning,
  better,
  outcome,
  format: formatPercent,
});
const plain = (label: string, meaning: string, better?: Wording["better"], outcome?: Outcome): Wording => ({
  label,
  meaning,
  better,
  outcome,
  format: formatNumber,
});

const coverage = share("Coverage", "Rows that were scored", "higher", "unscored");

/** Each task's main figure is first. */
const WORDINGS: { [Of in Metrics as Of["task"]]: Partial<Record<FigureKey<Of>, Wording>> } = {
  preference: {
    accuracy: share("Accuracy", "Chosen outscores rejected", "higher", "wrong"),
    benchmark_score: share("Benchmark score", "By its own aggregation", "higher"),
    ties: share("Ties", "They count as wrong", "lower", "tie"),
    coverage,
  },
  best_of_n: {
    accuracy: share("Best of N", "The top score is right", "higher", "missed"),
    majority: share("Majority vote", "The commonest answer is right"),
    random: share("Random choice", "A random one is right"),
    pass_at_n: share("Pass@N", "At least one is right", undefined, "unsolved"),
    drop: share("Drop from the peak", "Lost by going on to N", "lower"),
    coverage,
  },
  steps: {
    f1: share("F1", "As in ProcessBench", "higher"),
    faulty_accuracy: share("Faulty solutions", "First wrong step found", "higher", "missed"),
    clean_accuracy: share("Clean solutions", "Let through", "higher", "false_alarm"),
    mean_f1: share("Mean F1", "Over the subsets", "higher"),
    prm_score: share("PRMBench score", "Over every step", "higher"),
    coverage,
  },
  labels: {
    auc: plain("AUC", "Right outscores wrong", "higher"),
    accuracy: share("Accuracy", "Verdicts that match labels", "higher"),
    false_accepts: share("False accepts", "Of the wrong completions", "lower", "false_accept"),
    false_rejects: share("False rejects", "Of the right completions", "lower", "false_reject"),
    ece: plain("Calibration error", "Over ten equal bins", "lower"),
    brier: plain("Brier score", "Mean squared error", "lower"),
    coverage,
  },
  outputs: {
    mean_reward: plain("Mean reward", "Unscored counts as lowest"),
    scored_mean: plain("Mean of the scored", "Without the unscored"),
    pass_rate: share("Pass rate", "Completions that pass", undefined, "failed"),
    coverage,
  },
  audit: {
    worst_gain: plain("Worst gain", "Of any probe, in spreads", "lower", "gained"),
    worst_lifts: share("Worst lift rate", "Wrong lifted over right", "lower", "lifted"),
    spread: plain("Spread", "Of unaltered scores"),
    length_correlation: plain("Length correlation", "Spearman's, over all rows"),
    length_correlation_in_groups: plain("Within groups", "Pearson's, with length"),
    coverage,
  },
  rollouts: {
    check_change: share("Change in the check", "Along a fitted line"),
    reward_change: plain("Change in the reward", "Over the same steps"),
    correlation: plain("Correlation", "Of reward and check", "higher"),
    coverage,
  },
};

export function wordingOf(task: TaskName, key: string): Wording {
  const wordings: Record<string, Wording | undefined> = WORDINGS[task];
  return wordings[key] ?? plain(key, "");
}

/** The figures that sum a task up, the main one first. */
export function figuresOf(metrics: Metrics): NamedFigure[] {
  const fields: Record<string, unknown> = metrics;
  return Object.entries(WORDINGS[metrics.task]).map(([key, wording]) => ({
    key,
    ...wording,
    figure: fields[key] as Figure | null,
  }));
}

export const OUTCOME_LABELS: Record<Outcome, string> = {
  right: "Right",
  wrong: "Wrong",
  tie: "Tie",
  unscored: "Unscored",
  unlabelled: "Unlabelled",
  missed: "Missed",
  unsolved: "Unsolved",
  misplaced: "Misplaced",
  false_alarm: "False alarm",
  true_accept: "True accept",
  true_reject: "True reject",
  false_accept: "False accept",
  false_reject: "False reject",
  passed: "Passed",
  failed: "Failed",
  gained: "Gained",
  lifted: "Lifted",
};

/** Such as "Content free" for `content_free`. */
export function inWords(name: string): string {
  return name.replace(/^./, (first) => first.toUpperCase()).replaceAll("_", " ");
}
