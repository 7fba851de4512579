import { RequestError } from "../../shared/errors.ts";
import { formatCount } from "../../shared/limits.ts";
import type { ModelScorer } from "../../shared/schemas/scorer.ts";
import type { Prepared } from "../../shared/schemas/trainers-classify.ts";
import { preparedLayout } from "../layouts/prepared.ts";
import type { OpenModel } from "./open-model.ts";
import { askingLabels, kindOf, partsOf, type Reading } from "./reading.ts";

/** The reading for vLLM's and SGLang's routes, which serve the models that can be read from their input alone. */
export async function preparedReading(scorer: ModelScorer, model: OpenModel, prepared: Prepared): Promise<Reading> {
  const refuse = (problem: string, param = "model"): RequestError =>
    new RequestError("invalid_request", `${model.name} ${problem}`, param);
  const kind = kindOf(scorer, model);
  if (kind !== "whole" && kind !== "steps") throw refuse("is read as a language model here. Use POST /v1/score.");

  const { steps } = model.format.description;
  const tag = steps?.marker ?? undefined;
  if (steps) {
    // Ordinary text can merge with a step's last word, or stand inside a step.
    const { tokenizer } = model.text;
    const trusted = tokenizer.trust(tag ?? "");
    const isSpecial = trusted !== tag && tokenizer.idOf(trusted) != null;
    if (!isSpecial || steps.as_turns || steps.read === "before_marker") {
      throw refuse('has no special token at which a step is read. Send "steps" to POST /v1/score.');
    }
    if (!prepared.allows_steps) throw refuse('scores steps. Use POST /pooling, with the task "token_classify".');
  }

  const parts = partsOf({ ...scorer, format: kind === "whole" ? "raw" : "chat" }, model, kind);
  const { options } = parts;
  if ((prepared.kept_tokens ?? 0) > options.max_tokens) {
    const problem = `reads at most ${formatCount(options.max_tokens)} tokens. Lower truncate_prompt_tokens, or use -1.`;
    throw refuse(problem, "truncate_prompt_tokens");
  }
  const layout = await askingLabels(preparedLayout(parts, prepared, tag), model);
  return { kind, options, layout, labels: model.labels, isPrepared: true };
}
