import { z } from "zod";
import type { Description, FormatName } from "../../shared/schemas/description.ts";
import { readSettings } from "../checkpoint/refusal.ts";
import type { Evidence } from "./evidence.ts";

export interface PublishedFormat {
  /** What shows that a checkpoint has this format, in words that follow "recognised by". */
  sign(evidence: Evidence): string | false;
  describe(evidence: Evidence): Description;
}

const QWEN_HEAD = ["score.0", "relu", "score.2"];
const QWEN_SYSTEM = "Please reason step by step, and put your final answer within \\boxed{}.";
const DECODERS = /^(Llama|Qwen2|Qwen3|Mistral|Gemma2)For/;
/** A policy is often named after the reward model that it was trained with. */
const POLICY_NAME = /(?<![a-z])(sft|rl|dpo|ppo|grpo|policy)(?![a-z])[^/]*$/;

const openRlhfSchema = z.object({
  value_head_prefix: z.string().nullish(),
  normalize_reward: z.boolean().nullish(),
  mean: z.number().nullish(),
  std: z.number().positive().nullish(),
});

const has = ({ tensorNames }: Evidence, head: string): boolean => tensorNames.includes(`${head}.weight`);
const byArchitecture = ({ config }: Evidence, pattern: RegExp): string | false =>
  pattern.test(config.architecture) && `its architecture, ${config.architecture}`;
const languageModelNamed = ({ name, config }: Evidence, pattern: RegExp): string | false =>
  config.architecture.endsWith("ForCausalLM") && pattern.test(name) && !POLICY_NAME.test(name) && "its name";

function trlSign(evidence: Evidence): string | false {
  const { config, trainer, name } = evidence;
  if (!config.architecture.endsWith("ForTokenClassification") || config.labels.length !== 2) return false;
  if (trainer) return trainer.stepSeparator !== undefined && `the ${trainer.className} in its training_args.bin`;
  if (/prm[^/]*$/.test(name)) return "its name, and its two labels";
  // Encoders that label tokens, and classifiers whose labels have names, are mostly for other tasks.
  const isUnnamed = config.labels.every((label) => /^LABEL_\d$/.test(label));
  return (
    isUnnamed && DECODERS.test(config.architecture) && `its architecture, ${config.architecture}, and its two labels`
  );
}

function openRlhfSign(evidence: Evidence): string | false {
  // A critic has the same head, but its values are for the next action and not for the completion.
  if (evidence.config.architecture === "CriticModel") return false;
  if ("value_head_prefix" in Object(evidence.config.raw)) return "value_head_prefix in its config";
  if (has(evidence, "value_head") && !has(evidence, "score")) return "its head, value_head";
  return byArchitecture(evidence, /^(RewardModel|LLMForSequenceRegression)$/);
}

/** The first whose sign a checkpoint shows is its format. */
export const PUBLISHED_FORMATS: Record<FormatName, PublishedFormat> = {
  "skywork-prm": {
    // Its config can name Qwen's architecture, and its head is TRL's value head, so neither tells alone.
    sign: (evidence) =>
      byArchitecture(evidence, /^Qwen2ForPrmModel$/) ||
      (/skywork-o1-open-prm/.test(evidence.name) && "its name") ||
      (has(evidence, "v_head.summary") &&
        !!byArchitecture(evidence, /^Qwen2ForRewardModel$/) &&
        "its architecture and head"),
    describe: () => ({
      head: ["v_head.summary"],
      template: "{{ prompt }}\n{{ completion }}",
      bos: true,
      steps: { marker: "\n", tokenize: "lines" },
      activation: "sigmoid",
    }),
  },
  "qwen-math-prm": {
    sign: (evidence) => byArchitecture(evidence, /^Qwen2ForProcessRewardModel$/),
    describe: () => ({
      head: QWEN_HEAD,
      system: QWEN_SYSTEM,
      steps: { marker: "<extra_0>" },
      activation: "softmax",
      label: 1,
    }),
  },
  "qwen-math-rm": {
    sign: (evidence) => byArchitecture(evidence, /^Qwen2ForRewardModel$/),
    describe: () => ({ head: QWEN_HEAD, read: "last_not_pad" }),
  },
  "math-shepherd": {
    sign: (evidence) => languageModelNamed(evidence, /math[-_]shepherd([^/]*prm[^/]*)?$/),
    describe: () => ({
      label_tokens: [" +", " -"],
      template: "{{ prompt }} {{ completion }}",
      bos: true,
      steps: { marker: " ки", separator: "\n" },
      activation: "softmax",
      label: 0,
    }),
  },
  "rlhflow-prm": {
    sign: (evidence) => languageModelNamed(evidence, /(rlhflow\/?[^/]*prm|8b-prm-(mistral|deepseek)-data)[^/]*$/),
    describe: () => ({
      label_tokens: ["+", "-"],
      steps: { marker: "+", as_turns: true, read: "before_marker" },
      activation: "softmax",
      label: 0,
    }),
  },
  "rlhflow-orm": {
    sign: (evidence) => languageModelNamed(evidence, /8b-orm-(mistral|deepseek)-data[^/]*$/),
    describe: () => ({ verifier: { template: "{{ prompt }} {{ completion }}", labels: ["+", "-"] } }),
  },
  "trl-prm": {
    sign: trlSign,
    describe: ({ trainer }) => ({
      template: "{{ prompt }}{{ completion }}",
      bos: true,
      steps: { marker: trainer?.stepSeparator ?? "\n", tokenize: "steps" },
      activation: "softmax",
      label: 1,
    }),
  },
  openrlhf: {
    sign: openRlhfSign,
    describe(evidence) {
      const config = readSettings(openRlhfSchema, evidence.config.raw, "config.json");
      return {
        head: [config.value_head_prefix ?? (has(evidence, "value_head") ? "value_head" : "score")],
        eos: true,
        ...(config.mean != null && { mean: config.mean, std: config.std, normalize: config.normalize_reward }),
      };
    },
  },
  classifier: {
    sign: (evidence) => byArchitecture(evidence, /ForSequenceClassification$/),
    describe: () => ({}),
  },
  "language-model": {
    sign: (evidence) => byArchitecture(evidence, /ForCausalLM$/),
    describe: () => ({}),
  },
};
