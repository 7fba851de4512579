import { RequestError } from "../../shared/errors.ts";
import { formatCount } from "../../shared/limits.ts";
import type { ModelScorer, ScorerInfo } from "../../shared/schemas/scorer.ts";
import { sha256 } from "../checkpoint/digest.ts";
import type { OpenModel } from "./model-store.ts";

/** Goes up with any change to this code or its libraries that gives some input another score. */
const SCORING_VERSION = 1;

/** Fills in a scorer's defaults, refuses what its model cannot do, and fingerprints the outcome. */
export function settingsOf(name: string, scorer: ModelScorer, model: OpenModel): ScorerInfo {
  const refuse = (option: string, problem: string): RequestError =>
    new RequestError("invalid_request", `${name} ${problem}`, `scorer.${option}`);
  const { labels } = model.config;
  const format = scorer.format ?? "chat";
  const activation = scorer.activation ?? "none";
  const maxTokens = scorer.max_tokens ?? model.maxTokens;
  const label = typeof scorer.label === "string" ? labels.indexOf(scorer.label) : (scorer.label ?? 0);

  if (format !== "raw" && !model.text.template && !model.isEncoder) {
    throw refuse("format", 'has no chat template. Set "format": "raw" in the scorer to join prompt and completion.');
  }
  if (maxTokens > model.maxTokens) {
    throw refuse("max_tokens", `reads at most ${formatCount(model.maxTokens)} tokens. Lower max_tokens.`);
  }
  if (labels[label] === undefined || (scorer.label == null && labels.length > 1)) {
    const names = labels.slice(0, 20).join(", ");
    throw refuse("label", `has the outputs [${names}]. Set "label" in the scorer to the name or index of one.`);
  }
  if (activation === "softmax" && labels.length === 1) {
    throw refuse("activation", 'has one output, whose softmax is always 1. Use "sigmoid".');
  }

  const settings = {
    digest: model.digest,
    precision: model.engineModel.program.kind === "built" ? "fp32" : "as exported",
    template: (format !== "raw" && model.text.template?.hash) || null,
    max_tokens: maxTokens,
    format,
    reasoning: scorer.reasoning ?? "keep",
    truncate: scorer.truncate ?? false,
    activation,
    label,
  };
  const fingerprint = sha256(JSON.stringify([SCORING_VERSION, settings])).slice(0, 32);
  return { name, fingerprint, revision: model.revision, ...settings };
}
