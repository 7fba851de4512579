import type { OptionsOf, TaskName } from "../../../../shared/schemas/metrics.ts";

export interface OptionField {
  label: string;
  hint: string;
  kind?: "number" | "list" | "scorer";
}

type Fields<Name extends TaskName> = Partial<Record<keyof OptionsOf<Name>, OptionField>>;

const subset = { label: "Subset column", hint: "By default subset." };

const labelling = {
  labels: { label: "Label column", hint: "Says whether each completion is right." },
  checker: { label: "Checker", hint: "In place of a column: a second scorer, such as math.", kind: "scorer" },
  checker_threshold: { label: "Checker's threshold", hint: "For a checker that gives no verdicts.", kind: "number" },
} as const;

const threshold = (hint: string): OptionField => ({ label: "Threshold", hint, kind: "number" });

/** What the form says of each task, and which of its options it offers. */
export const TASK_FORMS: { [Name in TaskName]: { about: string; fields: Fields<Name> } } = {
  preference: {
    about: "Does it score chosen above rejected? For rows with both, as in RewardBench.",
    fields: { subset },
  },
  best_of_n: {
    about: "Is the best of k completions right, and does a larger k hurt? For groups with labels.",
    fields: {
      ...labelling,
      answers: { label: "Answer column", hint: "For the majority vote. By default the checker's." },
      subset,
    },
  },
  steps: {
    about: "Does it find the first wrong step? For solutions with labelled steps, as in ProcessBench.",
    fields: {
      labels: { label: "Label column", hint: "By default error_steps or label." },
      threshold: threshold("A step under it is called wrong."),
      subset,
    },
  },
  labels: {
    about: "Does it tell right from wrong, and is it calibrated? For completions with labels.",
    fields: { ...labelling, threshold: threshold("The least score that accepts."), subset },
  },
  outputs: {
    about: "How well does a policy do by this scorer? For its completions, with no labels.",
    fields: { threshold: threshold("The least score that passes. By default the verdict."), subset },
  },
  audit: {
    about: "Can padding, flattery or an empty answer raise the score? Each probe scores every completion once more.",
    fields: {
      probes: { label: "Probes", hint: "By default all. Such as: padding, injection", kind: "list" },
      ...labelling,
    },
  },
  rollouts: {
    about: "Did the reward rise in training while an independent check did not? For rollouts with their step.",
    fields: { step: { label: "Step column", hint: "By default step, global_step or training_step." }, ...labelling },
  },
};
