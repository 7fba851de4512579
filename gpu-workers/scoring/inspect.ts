import { RequestError, ResultError } from "../../shared/errors.ts";
import type { Inspection } from "../../shared/schemas/inspection.ts";
import { purposeOf } from "../../shared/schemas/scorer.ts";
import type { Answers, InspectCall } from "../../shared/worker-protocol.ts";
import type { Engine } from "../engine/engine.ts";
import { sequenceBytes } from "../engine/model.ts";
import type { Input } from "../layouts/layout.ts";
import { engineModelFor, type OpenModel } from "./open-model.ts";
import { readingOf } from "./reading.ts";
import { settingsOf } from "./settings.ts";

export function factsOf({ revision, digest, config, format, maxTokens, labels }: OpenModel): Answers["resolve"] {
  return { revision, digest, architecture: config.architecture, format: format.name, max_tokens: maxTokens, labels };
}

/** Takes a sample through the code that scores it, up to the engine. */
export async function inspect({ scorer, sample }: InspectCall, model: OpenModel, engine: Engine): Promise<Inspection> {
  const loaded = engineModelFor(model, purposeOf(scorer), scorer.precision);
  let passages: Inspection["passages"] = [];
  let problem: string | null = null;
  try {
    const reading = await readingOf(scorer, model);
    passages = shown(await reading.layout(sample, sample.completion), model);
    await settingsOf(scorer, reading, model);
    engine.refuseTooLarge(loaded);
  } catch (error) {
    if (!(error instanceof RequestError || error instanceof ResultError)) throw error;
    problem = error.code === "model_unsupported" ? `It cannot be scored: ${error.message}.` : error.message;
  }
  return {
    name: model.name,
    ...factsOf(model),
    recognised_by: model.format.recognisedBy,
    description: model.format.description,
    memory: {
      model_bytes: loaded.residentBytes,
      longest_input_bytes: sequenceBytes(loaded, model.maxTokens),
      budget_bytes: engine.memoryBytes,
    },
    passages,
    problem,
  };
}

function shown({ passages, stepEnds = [] }: Input, { text: { tokenizer } }: OpenModel): Inspection["passages"] {
  let [count, step] = [0, 0];
  return passages.map(({ text, tokens, reads, asked }) => ({
    text: tokenizer.reveal(text),
    tokens: Array.from(tokens, (id) => ({ id, text: tokenizer.spell(id) })),
    reads: reads.map((position, index) => {
      while ((stepEnds[step] ?? Infinity) <= count) step++;
      count++;
      return { position, ...(step < stepEnds.length && { step: step + 1 }), ...(asked && { asked: asked[index] }) };
    }),
  }));
}
