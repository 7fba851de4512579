import { RequestError, ResultError } from "../../shared/errors.ts";
import { formatCount } from "../../shared/limits.ts";
import { type ModelScorer, purposeOf } from "../../shared/schemas/scorer.ts";
import { unsupported } from "../checkpoint/refusal.ts";
import { noRewardHead } from "../formats/recognise.ts";
import type { Layout, LayoutParts } from "../layouts/layout.ts";
import { likelihoodLayout } from "../layouts/likelihood.ts";
import { markedStepsLayout } from "../layouts/marked-steps.ts";
import { type VerifierLayout, verifierLayout } from "../layouts/verifier.ts";
import { wholeLayout } from "../layouts/whole.ts";
import { TemplateMistake } from "../text/prompt-template.ts";
import type { OpenModel } from "./open-model.ts";

/** How a scorer's model is given its input. */
export interface Reading {
  kind: "whole" | "steps" | "verifier" | "likelihood";
  layout: Layout;
  options: LayoutParts["options"];
  /** The names of the outputs at each read. */
  labels: string[];
  verifier?: VerifierLayout["settings"];
  isPrepared?: true;
}

export function optionRefusal(model: OpenModel, option: string, problem: string): RequestError {
  return new RequestError("invalid_request", `${model.name} ${problem}`, `scorer.${option}`);
}

/** Chooses the layout for a scorer and its model, and refuses options that the model cannot honour. */
export async function readingOf(scorer: ModelScorer, model: OpenModel): Promise<Reading> {
  const kind = kindOf(scorer, model);
  const parts = partsOf(scorer, model, kind);
  const { options, description } = parts;
  try {
    if (kind === "likelihood") return { kind, options, layout: likelihoodLayout(parts), labels: ["sum"] };
    if (kind === "verifier") {
      const { settings, ...rest } = await verifierLayout(parts, scorer.verifier ?? description.verifier ?? "");
      refuseUnknownIds(settings.label_ids, model);
      return { kind, options, ...rest, verifier: settings };
    }
    const layout = kind === "steps" ? await markedStepsLayout(parts) : wholeLayout(parts);
    return { kind, options, layout: await askingLabels(layout, model), labels: model.labels };
  } catch (error) {
    if (!(error instanceof TemplateMistake || error instanceof ResultError)) throw error;
    const problem =
      error instanceof ResultError ? `cannot be asked. ${error.message.replace(/\.$/, "")}` : error.message;
    if (scorer.verifier != null)
      throw new RequestError("invalid_request", `The verifier ${problem}.`, "scorer.verifier");
    throw unsupported(`the ${kind === "verifier" ? "verifier" : "template"} of its description ${problem}`);
  }
}

export function kindOf(scorer: ModelScorer, model: OpenModel): Reading["kind"] {
  const purpose = purposeOf(scorer);
  const { description, head } = model.format;
  if (purpose !== "reward") {
    const option = purpose === "verifier" ? purpose : scorer.implicit ? "implicit" : "log_probability";
    if (head !== "language") throw optionRefusal(model, option, `is not a language model, which "${option}" needs.`);
    return purpose;
  }
  if (description.verifier != null) return "verifier";
  if (head === "language" && !description.label_tokens) throw noRewardHead(model.config.architecture);
  return description.steps ? "steps" : "whole";
}

export function partsOf(scorer: ModelScorer, model: OpenModel, kind: Reading["kind"]): LayoutParts {
  const { text, isEncoder } = model;
  const { description, head } = model.format;
  const format = scorer.format ?? "chat";
  const maxTokens = scorer.max_tokens ?? model.maxTokens;
  if (maxTokens > model.maxTokens) {
    throw optionRefusal(model, "max_tokens", `reads at most ${formatCount(model.maxTokens)} tokens. Lower max_tokens.`);
  }
  if (kind === "steps" && format === "raw") {
    throw optionRefusal(model, "format", 'places its own step markers, so "raw" does not apply. Send "steps" or text.');
  }
  const hasOwnTemplate = description.template != null && (kind === "whole" || kind === "steps");
  if (format !== "raw" && !text.template && !hasOwnTemplate && !(isEncoder && kind === "whole")) {
    if (kind === "steps") throw unsupported('it has no chat template, and its description has no "template"');
    throw optionRefusal(model, "format", 'has no chat template. Set "format": "raw" in the scorer to do without one.');
  }
  const read = description.read ?? (head === "sequence" ? "last_not_pad" : "last");
  return {
    text,
    description,
    isEncoder,
    isCausal: model.engineModels.main.isCausal,
    skippedToken: read === "last_not_pad" ? model.config.padTokenId : undefined,
    options: {
      format,
      reasoning: scorer.reasoning ?? "keep",
      max_tokens: maxTokens,
      truncate: scorer.truncate ?? false,
      ...(scorer.split && (kind === "steps" || kind === "likelihood") && { split: scorer.split }),
    },
  };
}

/** A described language model is asked about its label tokens at every read. */
export async function askingLabels(layout: Layout, model: OpenModel): Promise<Layout> {
  const { tokenizer } = model.text;
  const labels = model.format.description.label_tokens;
  if (!labels) return layout;
  const ids: number[] = [];
  for (const label of labels) {
    const own = typeof label === "number" ? [label] : await tokenizer.idsAfter("", tokenizer.trust(label));
    if (own.length !== 1)
      throw unsupported(`its label ${JSON.stringify(label)} is ${own.length} tokens, and must be one`);
    ids.push(...own);
  }
  if (new Set(ids).size < ids.length) throw unsupported("two of its label_tokens are the same token");
  refuseUnknownIds(ids, model);
  return async (context, completion) => {
    const input = await layout(context, completion);
    for (const passage of input.passages) passage.asked = passage.reads.map(() => ids);
    return input;
  };
}

function refuseUnknownIds(ids: number[], { vocabularySize }: OpenModel): void {
  const unknown = ids.find((id) => id >= vocabularySize);
  if (unknown !== undefined) throw new TemplateMistake(`has the label ${unknown}, beyond the model's vocabulary`);
}
