import { conversationOf, turnText } from "../../shared/conversation/conversation.ts";
import { solutionOf } from "../../shared/conversation/steps.ts";
import type { Completion, Group } from "../../shared/schemas/group.ts";
import type { ModelInfo } from "../../shared/schemas/scorer.ts";

export interface StepDisplay {
  scorer: Pick<ModelInfo, "format" | "reasoning" | "split">;
  /** A step that scores below this is weak. */
  threshold: number | undefined;
}

/** Each step's score and text, with the first weak one marked. */
export function stepLines(
  prompt: Group["prompt"],
  completion: Completion,
  scores: number[],
  { scorer, threshold = -Infinity }: StepDisplay,
): { score: number; text: string }[] {
  const { turns } = solutionOf(completion, conversationOf(prompt, completion, scorer).completion, scorer.split);
  const texts = turns.flatMap(({ turn, steps }) => steps.map(({ text }) => text || turnText(turn)));
  const firstWeak = scores.findIndex((score) => score < threshold);
  return scores.map((score, index) => ({
    score,
    text: `  ${index === firstWeak ? "first weak step" : "step"} ${index + 1}: ${texts[index]}`,
  }));
}
