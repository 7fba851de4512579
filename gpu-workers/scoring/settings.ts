import type { RequestError } from "../../shared/errors.ts";
import { fingerprintOf } from "../../shared/fingerprint.ts";
import type { ModelInfo, ModelScorer } from "../../shared/schemas/scorer.ts";
import { sha256 } from "../checkpoint/digest.ts";
import { unsupported } from "../checkpoint/refusal.ts";
import { engineModelFor, type OpenModel } from "./open-model.ts";
import { optionRefusal, type Reading } from "./reading.ts";

/** Goes up with any change to this code or its libraries that gives some input another score. */
const SCORING_VERSION = 2;
/** That of the DPO paper, and TRL's default. */
const DEFAULT_BETA = 0.1;

const shortHash = (value: unknown): string => sha256(JSON.stringify(value)).slice(0, 16);

/** Fills in a scorer's defaults, refuses what its model cannot do, and fingerprints the outcome. */
export async function settingsOf(
  scorer: ModelScorer,
  reading: Reading,
  model: OpenModel,
  reference?: OpenModel,
): Promise<ModelInfo> {
  const { kind, options, verifier } = reading;
  const { description } = model.format;
  const isDescribed = (kind === "whole" || kind === "steps") && Object.keys(description).length > 0;
  const usesChat = options.format !== "raw" && !(isDescribed && description.template != null);
  const aggregate = kind === "steps" ? (scorer.aggregate ?? "min") : kind === "likelihood" && scorer.aggregate;
  const { program } = engineModelFor(model, undefined, scorer.precision);
  const settings = {
    digest: model.digest,
    precision: program.kind === "built" ? program.precision : "as exported",
    ...(program.device !== "cpu" && { device: program.device }),
    template: (usesChat && model.text.template?.hash) || null,
    ...options,
    ...readoutOf(scorer, reading, model),
    ...(aggregate && { aggregate }),
    ...(isDescribed && { description: shortHash(description) }),
    ...(verifier && { verifier: { prompt: shortHash(verifier), label_ids: verifier.label_ids } }),
    ...(kind === "likelihood" && !reference && { log_probability: true }),
  };
  const implicit = reference && { digest: reference.digest, beta: scorer.implicit?.beta ?? DEFAULT_BETA };
  return {
    name: model.name,
    fingerprint: await fingerprintOf([SCORING_VERSION, { ...settings, implicit }]),
    revision: model.revision,
    ...settings,
    ...((reading.labels.length > 1 || reading.isPrepared) && { labels: reading.labels }),
    ...(implicit && { implicit: { name: reference.name, revision: reference.revision, ...implicit } }),
  };
}

/** How the outputs at a read become one number. A description's choices hold only for its own head. */
function readoutOf(
  scorer: ModelScorer,
  { kind, labels }: Reading,
  model: OpenModel,
): Pick<ModelInfo, "activation" | "label" | "weights" | "normalize"> {
  const own = kind === "likelihood" || scorer.verifier != null ? {} : model.format.description;
  const activation = scorer.activation ?? own.activation ?? (kind === "verifier" ? "softmax" : "none");
  if (activation === "softmax" && labels.length === 1) {
    if (!scorer.activation && own.activation) throw unsupported("its description takes the softmax of a single output");
    throw optionRefusal(model, "activation", 'has one output, whose softmax is always 1. Use "sigmoid".');
  }
  if (scorer.normalize && own.mean == null) throw optionRefusal(model, "normalize", "has no mean to normalize by.");
  const isNormalized = own.mean != null && (scorer.normalize ?? own.normalize ?? true);
  const scaling = { activation, ...(isNormalized && { normalize: { mean: own.mean ?? 0, std: own.std ?? 1 } }) };

  const outputs = `[${labels.slice(0, 20).join(", ")}]`;
  const chooser = (scorer.label ?? scorer.weights) == null ? own : scorer;
  const { label, weights } = chooser;
  const refusal = (option: string, remedy: string): RequestError =>
    chooser === own && (label ?? weights) != null
      ? unsupported(`its description's "${option}" does not fit its outputs ${outputs}`)
      : optionRefusal(model, option, `has the outputs ${outputs}. ${remedy}`);
  if (weights == null) {
    const index = typeof label === "string" ? labels.indexOf(label) : (label ?? 0);
    const isUnchosen = label == null && labels.length > 1 && kind !== "verifier";
    if (labels[index] !== undefined && !isUnchosen) return { ...scaling, label: index };
    throw refusal("label", 'Set "label" in the scorer to the name or index of one, or set "weights".');
  }
  const named = new Map(Object.entries(weights));
  const fits = Array.isArray(weights)
    ? weights.length === labels.length
    : named.size > 0 && [...named.keys()].every((name) => labels.includes(name));
  if (!fits) throw refusal("weights", "Give a weight for each in order, or for some by name.");
  return {
    ...scaling,
    label: null,
    weights: Array.isArray(weights) ? weights : labels.map((name) => named.get(name) ?? 0),
  };
}
