import { completionContent } from "../../shared/conversation/turns.ts";
import { ResultError } from "../../shared/errors.ts";
import type { Completion } from "../../shared/schemas/group.ts";
import type { ScorerInfo } from "../../shared/schemas/scorer.ts";
import type { ScoreCall } from "../../shared/worker-protocol.ts";
import { sha256 } from "../checkpoint/digest.ts";
import type { Sequence } from "../engine/task-queue.ts";
import type { OpenModel } from "./model-store.ts";

export interface Prepared {
  sequence: Sequence;
  /** Counts the tokens after the last read too, which are not computed. */
  inputTokens: number;
  isTruncated: boolean;
}

/** What the engine is given for each completion of a group, or why there is nothing. */
export async function* sequencesOf(
  group: ScoreCall["groups"][number],
  model: OpenModel,
  settings: ScorerInfo,
): AsyncGenerator<Prepared | ResultError> {
  const promptKey = sha256(JSON.stringify(group.prompt));
  const attempt = (completion: Completion): Promise<Prepared | ResultError> =>
    model.text
      .tokenize(group, completion, settings)
      .then(({ tokens, types, isTruncated }) => ({
        sequence: { ...readFrom(tokens, types, model), promptKey },
        inputTokens: tokens.length,
        isTruncated,
      }))
      .catch((error: unknown) => {
        if (error instanceof ResultError) return error;
        throw error;
      });

  // Once the prompt alone is known to be too long, thousands of completions need not each tokenize it.
  let promptAlone: Prepared | ResultError | undefined;
  for (const completion of group.completions) {
    if (isTooLong(promptAlone) && !hasUserTurn(completion)) {
      yield new ResultError("input_too_long", `The prompt alone is too long. ${promptAlone.message}`);
      continue;
    }
    const prepared = await attempt(completion);
    if (isTooLong(prepared)) promptAlone ??= await attempt("");
    yield prepared;
  }
}

/** A later user turn can shorten a prompt, since templates then drop its reasoning. */
function hasUserTurn(completion: Completion): boolean {
  const content = completionContent(completion);
  return typeof content !== "string" && content.some(({ role }) => role === "user");
}

function isTooLong(prepared: Prepared | ResultError | undefined): prepared is ResultError & { code: "input_too_long" } {
  return prepared instanceof ResultError && prepared.code === "input_too_long";
}

/** As in transformers, a decoder is read at its last token that is not padding, and an encoder at its first. */
function readFrom(tokens: Int32Array, types: Int32Array, model: OpenModel): Omit<Sequence, "promptKey"> {
  const unknown = tokens.find((token) => token >= model.vocabularySize);
  if (unknown !== undefined) {
    const message = `The text has the token ${unknown}, which the tokenizer knows but the model has no embedding for.`;
    throw new ResultError("invalid_completion", message);
  }
  if (!model.engineModel.isCausal) return { tokens, types, reads: [0] };
  const read = Math.max(
    0,
    tokens.findLastIndex((token) => token !== model.config.padTokenId),
  );
  return { tokens: tokens.subarray(0, read + 1), types: types.subarray(0, read + 1), reads: [read] };
}
