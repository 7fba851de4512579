import { ResultError } from "../errors.ts";
import type { Completion, Group } from "../schemas/group.ts";
import type { ModelInfo } from "../schemas/scorer.ts";
import { readRendered } from "./markup.ts";
import { opensReasoning, withoutReasoning } from "./reasoning.ts";
import { completionContent, completionTurns, promptTurns, type Turn } from "./turns.ts";

/** `completion` starts and ends with a turn of the assistant's. */
export interface Conversation {
  prompt: Turn[];
  completion: Turn[];
}

export function conversationOf(
  prompt: Group["prompt"],
  completion: Completion,
  options: Pick<ModelInfo, "format" | "reasoning">,
): Conversation {
  let given = { prompt, completion: completionContent(completion) };
  let isReasoning = typeof prompt === "string" && opensReasoning(prompt);
  if (options.format === "raw" && (typeof prompt !== "string" || typeof given.completion !== "string")) {
    throw new ResultError("invalid_completion", 'The format "raw" takes strings. Use "chat" for messages.');
  }
  if (options.format === "rendered" && (typeof prompt === "string" || typeof given.completion === "string")) {
    if (typeof given.completion !== "string") {
      throw new ResultError("invalid_completion", 'The format "rendered" takes a completion as a string.');
    }
    given = readRendered(prompt, given.completion);
    // A think tag that ended the prompt's open turn is now part of the completion.
    isReasoning &&= typeof given.prompt === "string";
  }
  const turns = completionTurns(given.completion);
  const answer = options.reasoning === "strip" ? withoutReasoning(turns, isReasoning) : turns;
  const first = answer.findIndex(({ role }) => role === "assistant");
  return { prompt: [...promptTurns(given.prompt), ...answer.slice(0, first)], completion: answer.slice(first) };
}

/** For a model with no place for roles: a turn's text, then its tool calls as JSON. */
export function turnText({ content, tool_calls }: Pick<Turn, "content" | "tool_calls">): string {
  const calls = (tool_calls ?? []).map((call) => JSON.stringify(call.function ?? call));
  return [content, ...calls].filter(Boolean).join("\n");
}

export function joinedText(turns: Turn[]): string {
  return turns.map(turnText).join("\n\n");
}
