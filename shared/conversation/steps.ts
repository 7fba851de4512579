import { mean, sum } from "../arithmetic.ts";
import { ResultError } from "../errors.ts";
import { formatCount, LIMITS } from "../limits.ts";
import { literally } from "../patterns.ts";
import type { Completion } from "../schemas/group.ts";
import type { Aggregate, Split } from "../schemas/scorer.ts";
import { completionContent, STEP_JOINER, type Turn } from "./turns.ts";

export interface Step {
  text: string;
  /** Where it ends in its turn's content. */
  end: number;
}

export interface SteppedTurn {
  turn: Turn;
  /** None for a turn that is not the assistant's. */
  steps: Step[];
}

export interface Solution {
  turns: SteppedTurn[];
  /** Whether it came as messages, each of which is finished. The last step of a text may yet be followed by more. */
  isAgent: boolean;
}

const SEPARATORS = { blank_lines: /\n(?:[ \t]*\r?\n){1,1000}/g, lines: /\n/g, none: /(?!)/g };

/** Finds the steps of `completion`, whose turns are given. Messages are split only by a rule that the scorer states. */
export function solutionOf(completion: Completion, turns: Turn[], split: Split | undefined): Solution {
  const given = typeof completion === "object" && "steps" in completion ? completion.steps : undefined;
  const isAgent = typeof completionContent(completion) !== "string" || turns.length > 1;
  let count = 0;
  function stepsOf({ role, content }: Turn): Step[] {
    if (role !== "assistant") return [];
    if (given) return placed(given, content);
    const steps = isAgent && !split ? [] : splitText(content, split ?? "blank_lines");
    return isAgent && steps.length === 0 ? [{ text: content, end: content.length }] : steps;
  }
  const stepped = turns.map((turn) => {
    const steps = stepsOf(turn);
    count += steps.length;
    if (count > LIMITS.steps) {
      const message = `The completion has more than ${formatCount(LIMITS.steps)} steps. Split it into longer ones.`;
      throw new ResultError("input_too_long", message);
    }
    return { turn, steps };
  });
  return { turns: stepped, isAgent };
}

export function noSteps(): ResultError {
  return new ResultError("invalid_completion", "The completion is empty, and so has no step to score.");
}

function placed(texts: string[], content: string): Step[] {
  if (content !== texts.join(STEP_JOINER)) {
    const message =
      'The options "format" and "reasoning" would change these steps. Send text, or steps without markup.';
    throw new ResultError("invalid_completion", message);
  }
  let end = -STEP_JOINER.length;
  return texts.map((text) => {
    end += STEP_JOINER.length + text.length;
    return { text, end };
  });
}

/** The pieces between separators, trimmed, without the empty ones. It stops soon after the limit on steps. */
function splitText(text: string, split: Split): Step[] {
  const separator = typeof split === "string" ? SEPARATORS[split] : new RegExp(literally(split.separator), "g");
  const steps: Step[] = [];
  let start = 0;
  function cutAt(end: number): void {
    const piece = text.slice(start, end).trimEnd();
    if (piece !== "") steps.push({ text: piece.trimStart(), end: start + piece.length });
  }
  for (const match of text.matchAll(separator)) {
    if (steps.length > LIMITS.steps) return steps;
    cutAt(match.index);
    start = match.index + match[0].length;
  }
  cutAt(text.length);
  return steps;
}

export function aggregated(steps: number[], aggregate: Aggregate): number {
  switch (aggregate) {
    case "min":
      return Math.min(...steps);
    case "product":
      return steps.reduce((product, step) => product * step, 1);
    case "last":
      return steps.at(-1) ?? Number.NaN;
    case "mean":
      return mean(steps);
    case "sum":
      return sum(steps);
  }
}
