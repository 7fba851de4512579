import { completionContent } from "../../shared/conversation/turns.ts";
import { ResultError } from "../../shared/errors.ts";
import type { Completion } from "../../shared/schemas/group.ts";
import type { ScoreCall } from "../../shared/worker-protocol.ts";
import type { Input, Layout } from "../layouts/layout.ts";

/** What the model is given for each completion of a group, or why there is nothing. */
export async function* inputsOf(
  group: ScoreCall["groups"][number],
  layout: Layout,
  vocabularySize: number,
): AsyncGenerator<Input | ResultError> {
  async function attempt(completion: Completion): Promise<Input | ResultError> {
    try {
      const input = await layout(group, completion);
      for (const { tokens } of input.passages) refuseUnknown(tokens, vocabularySize);
      return input;
    } catch (error) {
      if (error instanceof ResultError) return error;
      throw error;
    }
  }

  // Once the prompt alone is known to be too long, thousands of completions need not each tokenize it.
  let promptAlone: Input | ResultError | undefined;
  for (const completion of group.completions) {
    if (isTooLong(promptAlone) && !hasUserTurn(completion)) {
      yield new ResultError("input_too_long", `The prompt alone is too long. ${promptAlone.message}`);
      continue;
    }
    const input = await attempt(completion);
    if (isTooLong(input)) promptAlone ??= await attempt({ steps: [""] });
    yield input;
  }
}

/** A later user turn can shorten a prompt, since templates then drop its reasoning. */
function hasUserTurn(completion: Completion): boolean {
  const content = completionContent(completion);
  return typeof content !== "string" && content.some(({ role }) => role === "user");
}

function isTooLong(input: Input | ResultError | undefined): input is ResultError & { code: "input_too_long" } {
  return input instanceof ResultError && input.code === "input_too_long";
}

function refuseUnknown(tokens: Int32Array, vocabularySize: number): void {
  const unknown = tokens.find((token) => token >= vocabularySize);
  if (unknown === undefined) return;
  const message = `The text has the token ${unknown}, which the tokenizer knows but the model has no embedding for.`;
  throw new ResultError("invalid_completion", message);
}
