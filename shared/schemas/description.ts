import { z } from "zod";

export const FORMAT_NAMES = [
  "classifier",
  "language-model",
  "qwen-math-prm",
  "qwen-math-rm",
  "skywork-prm",
  "math-shepherd",
  "rlhflow-prm",
  "rlhflow-orm",
  "trl-prm",
  "openrlhf",
] as const;

const short = z.string().max(256);
const long = z.string().max(65_536);

export const activationSchema = z.enum(["none", "sigmoid", "softmax"]);
export const labelSchema = z.union([z.int().nonnegative(), z.string()]);
export const weightsSchema = z.union([z.array(z.number()), z.record(z.string(), z.number())]);
const tokensSchema = z.array(z.union([short.min(1), z.int().nonnegative()])).max(64);

export const verifierSchema = z
  .union([
    long,
    z
      .strictObject({
        template: long.describe("A ready-made template's name, or a prompt with placeholders."),
        labels: tokensSchema
          .min(2)
          .nullish()
          .describe("The tokens that it can answer with, as text or ids, the good one first. Default Yes and No."),
        system: long.nullish().describe("A system message."),
        answer_prefix: long.nullish().describe("Text that starts the model's answer, before the label."),
      })
      .meta({ id: "Verifier" }),
  ])
  .describe("`answer`, `solution`, `sql` or `agent`; a prompt with placeholders; or an object with options.");

const stepsSchema = z
  .strictObject({
    marker: short.min(1).nullish().describe("Follows each step."),
    separator: short.nullish().describe("Stands between a marker and the next step. Default none."),
    tokenize: z
      .enum(["joined", "steps", "lines"])
      .nullish()
      .describe("`joined` (default) reads on from each marker. The others tokenize each step, or each line, alone."),
    read: z.enum(["marker", "before_marker"]).nullish().describe("Default `marker`: its last token."),
    as_turns: z.boolean().nullish().describe("Each step is a user turn, which the assistant answers with the marker."),
  })
  .meta({ id: "StepLayout" });

export const descriptionSchema = z
  .strictObject({
    format: z.enum(FORMAT_NAMES).nullish().describe("A published format to start from."),
    head: z
      .array(short)
      .min(1)
      .max(16)
      .nullish()
      .describe("Its linear layers, by their tensors' names without `.weight`, and the activations between them."),
    label_tokens: tokensSchema.min(1).nullish().describe("For a language model: the tokens that are its outputs."),
    labels: z.array(short).max(1024).nullish().describe("Names for its outputs."),
    ignore: z.array(short.min(1)).max(64).nullish().describe("What the names of tensors to leave out start with."),
    template: long.nullish().describe("Text with placeholders, in place of the chat template."),
    system: long.nullish().describe("The system message of a conversation that has none."),
    bos: z.boolean().nullish().describe("Put the tokenizer's BOS token first, if it has one."),
    eos: z.boolean().nullish().describe("Drop closing newlines, and add a space and the EOS token unless it ends so."),
    read: z
      .enum(["last", "last_not_pad"])
      .nullish()
      .describe("Where a decoder is read. Default `last`, but `last_not_pad` for transformers' sequence classifiers."),
    steps: stepsSchema.nullish().describe("Makes it a process reward model."),
    verifier: verifierSchema.nullish(),
    mean: z.number().nullish().describe("Subtracted from each logit."),
    std: z.number().positive().nullish().describe("Then divides it."),
    normalize: z.boolean().nullish().describe("False leaves `mean` and `std` unused unless a scorer asks for them."),
    activation: activationSchema.nullish(),
    label: labelSchema.nullish(),
    weights: weightsSchema.nullish(),
  })
  .meta({ id: "Description", description: "How a model is given its input and read: the content of rewardline.json." });

export type FormatName = (typeof FORMAT_NAMES)[number];
export type Description = z.infer<typeof descriptionSchema>;
export type Verifier = z.infer<typeof verifierSchema>;
