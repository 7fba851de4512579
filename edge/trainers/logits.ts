import { sigmoid, sum } from "../../shared/arithmetic.ts";
import { RequestError } from "../../shared/errors.ts";
import type { Completion } from "../../shared/schemas/group.ts";
import type { ModelInfo, ModelScorer } from "../../shared/schemas/scorer.ts";
import {
  type ClassifyRequest,
  classifyQuerySchema,
  type Prepared,
  type Remarks,
  type VllmList,
} from "../../shared/schemas/trainers-classify.ts";
import { validate } from "../../shared/schemas/validate.ts";
import type { AccountContext } from "../account/context.ts";
import { scorerObjectOf } from "../scoring/planner.ts";
import { score } from "../scoring/score.ts";
import { isOn, scorerIn } from "./query.ts";
import { pythonFloat, rewardOf } from "./reward.ts";

export interface Output {
  /** The model's outputs at each place where it was read. */
  rows: number[][];
  /** The name of the highest output of the last row. */
  label: string | null;
  remarks: Remarks;
}

type Inputs = NonNullable<ClassifyRequest["input"]>;

export function isOneInput(inputs: Inputs): inputs is string | number[] {
  return typeof inputs === "string" || typeof inputs[0] === "number";
}

/** Runs one model on input that the caller made for it, as vLLM and SGLang do. */
export async function outputsOf(
  body: ClassifyRequest,
  allows_steps: boolean,
  context: AccountContext,
): Promise<{ outputs: Output[]; list: VllmList }> {
  const query = validate(classifyQuerySchema, context.inUrl);
  const model = query.model ?? query.scorer ?? body.model;
  if (!model)
    throw new RequestError("invalid_request", 'Name the model, as "model" or as ?model= in the URL.', "model");
  const named = scorerIn(model);
  const scorer = await scorerObjectOf(named, context, "model");
  if (scorer.type !== "model") {
    const message = `This route runs one model, and this scorer is of the type ${scorer.type}. Use POST /v1/score.`;
    throw new RequestError("invalid_request", message, "model");
  }

  const { messages, truncate_prompt_tokens: kept } = body;
  const prepared: Prepared = {
    allows_steps,
    add_special_tokens: body.add_special_tokens ?? !messages,
    add_generation_prompt: body.add_generation_prompt ?? false,
    kept_tokens: kept != null && kept > 0 ? kept : undefined,
    truncation_side: body.truncation_side ?? "left",
  };
  const truncate = kept != null || (isOn(query.truncate) ?? scorer.truncate);
  const rawLogits = { activation: "none", label: 0, weights: null, normalize: false, aggregate: null } as const;
  const adapt = (given: ModelScorer): ModelScorer => ({ ...given, ...rawLogits, truncate });
  const completions = messages ? [{ messages }] : completionsOf(body.input ?? body.text ?? body.input_ids ?? []);
  const groups = completions.map((completion) => ({ prompt: "", completions: [completion] }));
  const answer = await score({ scorer: named, groups }, { ...context, forModels: { adapt, prepared } }, false);

  const { labels = [] } = answer.scorer as ModelInfo;
  const isSglang = body.text != null || body.input_ids != null;
  const activate = (body.use_activation ?? body.activation ?? body.softmax ?? !isSglang) ? activated : undefined;
  const outputs = answer.groups
    .flatMap(({ results }) => results)
    .map((result, index): Output => {
      const first = rewardOf(result, query.on_error, messages ? "messages" : `input[${index}]`);
      if (result.error) {
        return {
          rows: [labels.map(() => pythonFloat(first))],
          label: null,
          remarks: { substituted: result.error.code },
        };
      }
      const logits = result.details?.logits;
      const rows = (result.steps ? (logits ?? result.steps.map((step) => [step])) : [logits ?? [first]]) as number[][];
      const last = rows.at(-1) ?? [];
      return {
        rows: rows.map((row) => (activate?.(row) ?? row).map(pythonFloat)),
        label: labels[last.indexOf(Math.max(...last))] ?? null,
        remarks: result.truncated ? { truncated: true } : {},
      };
    });
  const tokens = answer.usage.input_tokens;
  const usage = { prompt_tokens: tokens, completion_tokens: 0, total_tokens: tokens };
  return { outputs, list: { id: answer.id, object: "list", created: Math.floor(Date.now() / 1000), model, usage } };
}

function completionsOf(inputs: Inputs): Completion[] {
  return (isOneInput(inputs) ? [inputs] : inputs).map((input) =>
    typeof input === "string" ? input : { text: "", metadata: { token_ids: input } },
  );
}

function activated(logits: number[]): number[] {
  if (logits.length === 1) return logits.map(sigmoid);
  const highest = Math.max(...logits);
  const weights = logits.map((logit) => Math.exp(logit - highest));
  const total = sum(weights);
  return weights.map((weight) => weight / total);
}
