import type { RequestError } from "../../shared/errors.ts";
import type { Description, FormatName } from "../../shared/schemas/description.ts";
import { undescribed, unsupported } from "../checkpoint/refusal.ts";
import type { Classified } from "../families/family.ts";
import { FAMILIES } from "../families/table.ts";
import type { Evidence } from "./evidence.ts";
import { PUBLISHED_FORMATS } from "./published.ts";

/** How a checkpoint is given its input, and read. */
export interface Format {
  name: FormatName | "described";
  recognisedBy: string;
  description: Description;
  /** One of transformers' classifiers, the language model's own head, or the parts of a described one. */
  head: Classified | "language" | string[];
}

const HEADS = [
  ["ForSequenceClassification", "sequence"],
  ["ForTokenClassification", "token"],
  ["ForCausalLM", "language"],
] as const;

export function recognise(evidence: Evidence): Format {
  const { name, recognisedBy, description } = evidence.given ? described(evidence, evidence.given) : signed(evidence);
  refuseContradiction(description);
  return { name, recognisedBy, description, head: headOf(evidence, description) };
}

export function isPlainLanguageModel(evidence: Evidence): boolean {
  return !evidence.given && firstSigned(evidence)?.name === "language-model";
}

export function noRewardHead(architecture: string): RequestError {
  return undescribed(
    `it is a plain language model (${architecture}), with no reward head. ` +
      'Set "verifier", "implicit" or "log_probability" in the scorer to use it as one',
  );
}

function firstSigned(evidence: Evidence): { name: FormatName; recognisedBy: string } | undefined {
  for (const [name, { sign }] of Object.entries(PUBLISHED_FORMATS)) {
    const recognisedBy = sign(evidence);
    if (recognisedBy) return { name: name as FormatName, recognisedBy };
  }
  return undefined;
}

function signed(evidence: Evidence): Omit<Format, "head"> {
  const found = firstSigned(evidence);
  if (!found) throw undescribed(`nothing shows how ${evidence.config.architecture} is given its input or read`);
  const stray =
    found.name === "language-model" && evidence.tensorNames.find((name) => !/^(model|lm_head)\./.test(name));
  if (stray) throw undescribed(`a plain language model (${evidence.config.architecture}) has no tensor ${stray}`);
  return { ...found, description: PUBLISHED_FORMATS[found.name].describe(evidence) };
}

/** A description inherits only from the format that it names. */
function described(evidence: Evidence, given: NonNullable<Evidence["given"]>): Omit<Format, "head"> {
  const { format, ...own } = withoutNulls(given.description);
  const base = format ? PUBLISHED_FORMATS[format].describe(evidence) : {};
  if (own.template != null) delete base.system;
  const steps = own.steps && { steps: { ...base.steps, ...withoutNulls(own.steps) } };
  return { name: format ?? "described", recognisedBy: given.origin, description: { ...base, ...own, ...steps } };
}

function withoutNulls<Fields extends object>(fields: Fields): Fields {
  return Object.fromEntries(Object.entries(fields).filter(([, value]) => value != null)) as Fields;
}

function refuseContradiction(description: Description): void {
  const { steps, template } = description;
  const clashes: [keyof Description, (keyof Description)[]][] = [
    ["verifier", ["head", "label_tokens", "labels", "template", "system", "steps", "read", "bos", "eos", "mean"]],
    ["head", ["label_tokens"]],
    ["steps", ["read", "eos"]],
    ["template", ["system"]],
  ];
  for (const [field, others] of clashes) {
    const other = description[field] && others.find((each) => description[each]);
    if (other) throw unsupported(`its description has both "${field}" and "${other}", which exclude each other`);
  }
  if (steps && !steps.marker) throw unsupported('its description has "steps" with no "marker"');
  if (steps?.as_turns && template) throw unsupported('its description has both "steps.as_turns" and "template"');
  const scaling = (["normalize", "std"] as const).find((field) => description[field]);
  if (scaling && description.mean == null) throw unsupported(`its description has "${scaling}" with no "mean"`);
}

function headOf({ config }: Evidence, { head, label_tokens, verifier, steps }: Description): Format["head"] {
  if (head) return head;
  if (label_tokens || verifier) return "language";
  const family = FAMILIES.get(config.modelType ?? "");
  const [, standard] = HEADS.find(([ending]) => config.architecture.endsWith(ending)) ?? [];
  if (!standard || (standard === "language" && steps)) {
    throw unsupported(`its description has no "head" or "label_tokens", and ${config.architecture} implies none`);
  }
  if (family && !config.architecture.startsWith(`${family.name}For`)) {
    throw unsupported(`config.json gives ${config.architecture} the model_type ${config.modelType}`);
  }
  return standard;
}
